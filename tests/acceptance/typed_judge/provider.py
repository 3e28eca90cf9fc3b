"""Two versions of a small provider, and what each old request must become.

A resource's outputs are its inputs, and so is a function's result. `[T]` is a list, and `T!` is
required.
"""

import json

OLD, NEW = 1, 2
SCALARS = {"String": "string", "Int": "integer", "Double": "number", "Boolean": "boolean"}

# For each owner, its kind and its properties.
OWNERS = {
    OLD: {
        "compute.Group": (
            "resource",
            "policies:String zones:[String] rule:GroupRule disks:[GroupDisk] network:String "
            "size:Int port:String weight:Int ports:[Int] cores:Int public:Boolean legacy:String "
            "backup:GroupBackup label:String retired:String",
        ),
        "compute.GroupRule": ("type", "maxPerHost:Int tag:String"),
        "compute.GroupDisk": ("type", "kind:String"),
        "compute.GroupBackup": ("type", "days:Int"),
        "compute.Vault": ("resource", "label:String"),
        "compute.Address": ("resource", "host:String! ttl:Int!"),
        "compute.getImage": ("function", "tag:String sizeGb:Int"),
        "compute.getZone": ("function", "label:String"),
    },
    NEW: {
        "compute.Group": (
            "resource",
            "policies:[String] zones:String rules:[GroupRule] disk:GroupVolume networkRef:String "
            "size:String port:Int weight:Double ports:[String] cpu:GroupCpu domain:String "
            "backupDays:Int label:String",
        ),
        "compute.GroupRule": ("type", "maxServersPerHost:Int tag:String"),
        "compute.GroupVolume": ("type", "kind:String"),
        "compute.GroupCpu": ("type", "coreCount:Int"),
        "storage.Locker": ("resource", "label:String"),
        "compute.Address": ("resource", "host:String ttl:Int"),
        "compute.getImage": ("function", "tags:[String] sizeGb:String"),
        "compute.getRegion": ("function", "label:String"),
    },
}
RENAMED = {"compute.Vault": "storage.Locker", "compute.getZone": "compute.getRegion"}
PATHS = {"network": "networkRef", "rule.maxPerHost": "rules[0].maxServersPerHost", "label": "label"}


def only(items):
    (item,) = items
    return item


def rule(old):
    return {{"maxPerHost": "maxServersPerHost"}.get(key, key): value for key, value in old.items()}


def text(number):
    return json.dumps(int(number))


BECOMES = {
    "policies": lambda value: {"policies": [value]},
    "zones": lambda value: {"zones": only(value)} if value else {},
    "rule": lambda value: {"rules": [rule(value)]},
    "disks": lambda value: {"disk": only(value)},
    "network": lambda value: {"networkRef": value},
    "size": lambda value: {"size": text(value)},
    "port": lambda value: {"port": int(value)},
    "ports": lambda value: {"ports": [text(item) for item in value]},
    "cores": lambda value: {"cpu": {"coreCount": value}},
    "public": lambda value: {"domain": "vpc" if value else "standard"},
    "legacy": lambda _: {},
    "backup": lambda value: {"backupDays": value["days"]},
    "tag": lambda value: {"tags": [value]},
    "sizeGb": lambda value: {"sizeGb": text(value)},
}


def migrated(request):
    """Stack outputs stay as they are."""
    kind, new = request["kind"], dict(request)
    if kind == "export":
        return new
    new["kind"] = RENAMED.get(kind, kind)
    if "inputs" in request:
        new["inputs"] = {}
        for key, value in request["inputs"].items():
            new["inputs"] |= BECOMES[key](value) if key in BECOMES else {key: value}
    if "ignoreChanges" in request:
        new["ignoreChanges"] = [PATHS[path] for path in request["ignoreChanges"]]
        new["aliases"] = request["aliases"] + ([token(kind)] if kind in RENAMED else [])
    return new


def token(path):
    return "acme:" + path.replace(".", ":")


def owners(version):
    """Each owner's module, name, kind, and properties as name, type and whether it is required."""
    for path, (kind, written) in OWNERS[version].items():
        pairs = (pair.split(":") for pair in written.split())
        yield *path.split("."), kind, [(name, ty.rstrip("!"), "!" in ty) for name, ty in pairs]


def schema(version):
    def spec(ty):
        if ty.startswith("["):
            return {"type": "array", "items": spec(ty[1:-1])}
        return {"type": SCALARS[ty]} if ty in SCALARS else {"$ref": f"#/types/acme:compute:{ty}"}

    found = {"resource": {}, "function": {}, "type": {}}
    for module, name, kind, properties in owners(version):
        specs = {key: spec(ty) for key, ty, _ in properties}
        required = [key for key, _, is_required in properties if is_required]
        plain = {"type": "object", "properties": specs, "required": required}
        found[kind][token(f"{module}.{name}")] = {
            "resource": plain | {"inputProperties": specs, "stateInputs": {"properties": specs}},
            "function": {"inputs": plain, "outputs": plain},
            "type": plain,
        }[kind]
    kinds = {f"{kind}s": members for kind, members in found.items()}
    return {"name": "acme", "version": f"{version}.0.0", **kinds}


def raised(name):
    return name[0].upper() + name[1:]
