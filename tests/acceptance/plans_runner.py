"""usage: python plans_runner.py SDK_PARENT PROJECT

Runs each `case_` function of PROJECT/program*.py under Pulumi's mocks, and prints what it sent.
"""

import asyncio
import importlib
import json
import logging
import sys
import warnings
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from pulumi.runtime import mocks, rpc, stack

sent = {}


class Cloud(mocks.Mocks):
    def new_resource(self, args):
        return "id", {}

    def call(self, args):
        sent.update(token=args.token, inputs=without_secrets(args.args), aliases=[])
        return {}


class RecordingMonitor(mocks.MockMonitor):
    def RegisterResource(self, request):
        if request.name == "it":
            aliases = [alias.spec.type for alias in request.aliases]
            aliases += [urn.split("::")[2] for urn in request.aliasURNs]
            inputs = without_secrets(MessageToDict(request.object))
            sent.update(token=request.type, inputs=inputs, aliases=aliases)
        return super().RegisterResource(request)


def without_secrets(value):
    if rpc.is_rpc_secret(value):
        return without_secrets(value["value"])
    if isinstance(value, dict):
        return {key: without_secrets(held) for key, held in value.items()}
    return [without_secrets(item) for item in value] if isinstance(value, list) else value


def observe(case):
    def program():
        cloud = Cloud()
        mocks.set_mocks(cloud, "infra", "dev", False, logging.getLogger(), RecordingMonitor(cloud))
        case()

    sent.clear()
    try:
        asyncio.get_event_loop().run_until_complete(stack.run_pulumi_func(program))
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}".splitlines()[0]}
    return dict(sent) or {"error": "nothing was sent"}


def main():
    sys.path[:0] = sys.argv[1:]
    warnings.simplefilter("ignore")
    logging.disable()
    # Pulumi spins while its mock threads work; a short turn lets them get on with it.
    sys.setswitchinterval(0.0002)
    asyncio.set_event_loop(asyncio.new_event_loop())
    programs = sorted(Path(sys.argv[2]).glob("program*.py"))
    cases = [case for it in programs for case in vars(importlib.import_module(it.stem)).items()]
    print(json.dumps({name: observe(case) for name, case in cases if name.startswith("case_")}))


if __name__ == "__main__":
    main()
