"""For a runner in Pulumi's environment: runs each program in a fork, under the mocks."""

# mypy: allow-subclassing-any

import asyncio
import json
import os
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pulumi
from google.protobuf.json_format import MessageToDict
from pulumi.runtime import mocks, stack

ANSWERED = 42  # A fork's exit status once it has written its record.

# What the program of this fork has done so far.
record: dict[str, Any] = {"resources": [], "outputs": {}, "invokes": []}


class RecordingMonitor(mocks.MockMonitor):
    """A judge says which options it compares."""

    def common_options(self, request: Any) -> dict[str, Any]:
        raise NotImplementedError

    def registered_options(self, request: Any) -> dict[str, Any]:
        raise NotImplementedError

    def ReadResource(self, request: Any) -> Any:
        self._note(request, request.properties, {"id": request.id})
        return super().ReadResource(request)

    def RegisterResource(self, request: Any) -> Any:
        self._note(request, request.object, self.registered_options(request))
        return super().RegisterResource(request)

    def RegisterResourceOutputs(self, request: Any) -> Any:
        record["outputs"].setdefault(request.urn, {}).update(MessageToDict(request.outputs))
        return super().RegisterResourceOutputs(request)

    def _note(self, request: Any, inputs: Any, own: dict[str, Any]) -> None:
        options = own | self.common_options(request)
        resource = {"type": request.type, "name": request.name, "options": options}
        record["resources"].append(resource | {"inputs": MessageToDict(inputs)})


def run_program(main: str, prepare: Callable[[], None]) -> None:
    """`prepare` sets the mocks and the configuration. The program's exceptions come through."""

    def program() -> None:
        prepare()
        runpy.run_path(main, run_name="__main__")
        root = pulumi.runtime.get_root_resource()
        root.register_outputs(stack.massage(root.outputs, []))

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    loop.run_until_complete(stack.run_pulumi_func(program))


def answer_each(jobs: list[Any], answers: str, run: Callable[[Any], None]) -> None:
    # Pulumi spins while its mock threads work; a short turn lets them get on with it.
    sys.setswitchinterval(0.0002)
    Path(answers).touch()
    for job in jobs:
        if (child := os.fork()) == 0:
            run(job)
            with open(answers, "a", encoding="utf-8") as file:
                file.write(json.dumps(record) + "\n")
            os._exit(ANSWERED)
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != ANSWERED:
            sys.exit("the program hung or ended its process")
