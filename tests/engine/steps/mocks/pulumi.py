"""Pulumi's runtime, with Outputs that are known at once."""

import json


class Output:
    def __init__(self, value):
        self.value = resolved(value)

    def apply(self, callback):
        return Output(callback(self.value))

    @staticmethod
    def from_input(value):
        return Output(value)

    @staticmethod
    def json_dumps(value, **options):
        return Output(json.dumps(resolved(value), **options))


class Config:
    def get_bool(self, key):
        return key == "yes"


def resolved(value):
    if isinstance(value, Output):
        return value.value
    if isinstance(value, list):
        return [resolved(item) for item in value]
    if isinstance(value, dict):
        pairs = ((key, resolved(held)) for key, held in value.items())
        return {key: held for key, held in pairs if held is not None}
    return value
