"""Runs each program."""

import json
import runpy
import sys
from pathlib import Path

for path in sys.argv[1:]:
    try:
        runpy.run_path(path)
    except Exception as error:
        print(json.dumps([Path(path).stem, repr(error)]))
