"""Each resource of tf-migrate's Terraform files as a Python program, by an SDK's types."""

import json
import re
from dataclasses import dataclass

META_ARGUMENTS = {"count", "for_each", "lifecycle", "depends_on", "timeouts"}


class Untranslatable(Exception):
    pass


@dataclass
class Resource:
    case: str
    file: str
    type: str
    name: str
    body: dict

    @property
    def place(self):
        return self.case, self.file, self.name

    def class_in(self, api):
        wanted = folded(self.type.removeprefix("cloudflare_"))
        return next((name for name in api.callables if name.lower() == wanted), None)


def resources(checkout, side):
    import hcl2

    files = sorted(checkout.glob(f"integration/v4_to_v5/testdata/*/{side}/*.tf"))
    if not files:
        raise SystemExit(f"{checkout} is no checkout of cloudflare/tf-migrate")
    for file in files:
        try:
            document = hcl2.loads(file.read_text(encoding="utf-8"))
        except Exception:
            print(f"not parsed: {file.relative_to(checkout)}")
            continue
        for block in document.get("resource", []):
            for type_, named in block.items():
                for name, body in named.items():
                    yield Resource(file.parts[-3], file.name, type_, name, body)


def program(resource, api, computed, lax=False):
    """With `lax`, what the SDK lacks is kept as it is, so that it shows as a difference."""
    made = resource.class_in(api)
    if not made:
        raise Untranslatable("no such class")
    members = Writer(api, computed, lax).members(resource.body, api.callables[made])
    arguments = "".join(f"    {name}={code},\n" for name, code in members.items())
    imports = "import pulumi\nimport pulumi_cloudflare as cloudflare\n"
    return f'{imports}\ncloudflare.{made}(\n    "{resource.name}",\n{arguments})\n'


@dataclass
class Writer:
    api: object
    computed: bool
    lax: bool

    def members(self, body, record):
        members = {}
        for key, value in body.items():
            name = property_of(key, record)
            if value is None or key in META_ARGUMENTS and not name:
                continue
            if key == "dynamic":
                raise Untranslatable("a dynamic block")
            if not name and not self.lax:
                raise Untranslatable("an unknown argument")
            members[name or key] = self.value(value, record[name]) if name else repr(value)
        return members

    def value(self, value, field):
        if is_expression(value) and (field.is_list or field.is_map or field.record):
            if field.record and not self.lax:
                raise Untranslatable("a computed block")
            return setting("list" if field.is_list else "map", value)
        if field.is_list:
            items = value if isinstance(value, list) else [value]
            return f"[{', '.join(self.item(item, field) for item in items)}]"
        if field.is_map and isinstance(value := only(value), dict):
            return braced({key.strip('"'): self.item(held, field) for key, held in value.items()})
        return self.item(value, field)

    def item(self, value, field):
        if field.record and isinstance(value := only(value), dict):
            return braced(self.members(value, self.api.records[field.record]))
        if isinstance(value, list | dict) or len(field.scalars) != 1:
            return repr(value)
        [scalar] = field.scalars
        if scalar == "number" and (digits := re.fullmatch(r"(?:\$\{)?(-?[\d.]+)\}?", str(value))):
            return digits[1]
        if is_expression(value) and (scalar != "string" or self.computed):
            return setting(scalar, value)
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return repr(text == "true" if scalar == "boolean" else text)


def property_of(key, record):
    """Pulumi gives a list a plural name."""
    spellings = {folded(name): name for name in record}
    guesses = (key, f"{key}s", f"{key}es", f"{key[:-1]}ies", key[:-1])
    return next((spellings[folded(it)] for it in guesses if folded(it) in spellings), None)


def folded(name):
    return name.replace("_", "")


def only(value):
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def is_expression(value):
    return isinstance(value, str) and value.startswith("${") and value.endswith("}")


def setting(kind, expression):
    """A value that the program cannot know."""
    method = {"string": "require", "boolean": "require_bool"}.get(kind, "require_object")
    return f"pulumi.Config().{method}({f'{kind} {expression}'!r})"


def braced(members):
    return "{" + ", ".join(f"{json.dumps(key)}: {code}" for key, code in members.items()) + "}"
