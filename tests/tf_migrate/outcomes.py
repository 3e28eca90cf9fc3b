"""What a one-resource program gives its resource, and how two such outcomes differ."""

import json
from types import SimpleNamespace


def evaluate(source):
    """The class and its inputs. Stand-ins for Pulumi and the SDK make this quick."""
    made = []

    class Sdk:
        def __getattr__(self, name):
            if name.endswith("Args"):
                return dict
            return lambda _name, opts=None, **inputs: made.append((name, without_none(inputs)))

    config = SimpleNamespace(require=sample, require_bool=sample, require_object=sample)
    output = SimpleNamespace(
        from_input=lambda value: SimpleNamespace(apply=lambda then: then(value)),
        json_dumps=json.dumps,
    )
    pulumi = SimpleNamespace(Config=lambda: config, Output=output, ResourceOptions=dict, Alias=dict)
    body = [line for line in source.splitlines() if not line.startswith("import pulumi")]
    exec("\n".join(body), {"pulumi": pulumi, "cloudflare": Sdk()})
    return made[0]


def sample(key):
    kind, expression = key.split(" ", 1)
    samples = {"boolean": True, "number": 7, "list": [expression], "map": {"key": expression}}
    return samples.get(kind, expression)


def without_none(value):
    if isinstance(value, dict):
        return {key: without_none(held) for key, held in value.items() if held is not None}
    return [without_none(item) for item in value] if isinstance(value, list) else value


def differences(ours, theirs, path=""):
    """Order within a list is ignored, and so is how Terraform's own expressions are rewritten."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in sorted(ours.keys() | theirs.keys()):
            if key not in theirs:
                yield f"{path}.{key}", "is only ours", ours[key]
            elif key not in ours:
                yield f"{path}.{key}", "is only theirs", theirs[key]
            else:
                yield from differences(ours[key], theirs[key], f"{path}.{key}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        unmatched = [item for item in theirs if item not in ours]
        for one, other in zip([it for it in ours if it not in theirs], unmatched, strict=False):
            yield from differences(one, other, path)
    elif ours != theirs and not (isinstance(ours, str) and "${" in ours):
        yield path, "differs", (ours, theirs)
