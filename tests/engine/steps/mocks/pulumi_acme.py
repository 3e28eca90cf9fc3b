"""A provider's SDK that prints each resource's inputs as the engine gets them."""

import json
import re
from types import SimpleNamespace

from pulumi import resolved


def thing(name, **inputs):
    text = json.dumps([name, resolved(inputs)])
    print(re.sub(r"_([a-z])", lambda found: found[1].upper(), text))


store = SimpleNamespace(Thing=thing, Pinned=thing)
