"""Writes a provider's Go SDK from its schema, with the names and types of Pulumi's generator.

As there, an array or pointer type exists only if some property needs it.
"""

SCALARS = {"string": "String", "integer": "Int", "number": "Float64", "boolean": "Bool"}
HEADER = """package {}

import (
"context"
"reflect"

"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

var _, _ = context.Background, reflect.TypeOf
"""


def packages(schema):
    """The source of each package, by its folder."""
    writers = {}
    for section in ("resources", "functions", "types"):
        for token, spec in schema[section].items():
            module = token.split(":")[1].split("/")[0]
            writer = writers.setdefault(module, Package(schema, module))
            name = upper(token.split(":")[2])
            if section == "resources":
                writer.resource(name, token, spec)
            elif section == "functions":
                writer.function(name, token, spec)
            elif "enum" in spec:
                writer.enum(name, spec)
    return {module: writer.source() for module, writer in writers.items()}


def upper(name):
    return name[0].upper() + name[1:]


def members(spec, properties="properties", required="required"):
    return [(name, ty, name not in spec[required]) for name, ty in spec[properties].items()]


class Package:
    def __init__(self, schema, module):
        self.schema, self.lines, self.written = schema, [HEADER.format(module)], set()
        self.outputs = []

    def source(self):
        registered = [f"pulumi.RegisterOutputType({name}{{}})" for name in self.outputs]
        return "\n".join([*self.lines, "func init() {", *registered, "}", ""])

    def plain(self, ty, optional=False):
        if ty.get("type") == "array":
            return "[]" + self.plain(ty["items"])
        if ty.get("type") == "object":
            return "map[string]" + self.plain(ty["additionalProperties"])
        if ty.get("$ref", "").endswith("/Any"):
            return "interface{}"
        name = SCALARS[ty["type"]].lower() if "type" in ty else self.family(ty)
        return "*" * optional + name

    def family(self, ty, optional=False):
        """The name that `Input` or `Output` follows. Declares it if it is the package's own."""
        layer = {"array": "Array", "object": "Map"}.get(ty.get("type"), "Ptr" * optional)
        inner = ty.get("items") or ty.get("additionalProperties") or ty
        if "type" in inner:
            return f"pulumi.{SCALARS[inner['type']]}{layer}"
        if inner["$ref"].endswith("/Any"):
            return f"pulumi.{layer}"
        spec = self.schema["types"][inner["$ref"].removeprefix("#/types/")]
        name = inner["$ref"].split(":")[2]
        for variant in dict.fromkeys(["", layer]):
            if (name, variant) not in self.written and "enum" not in spec:
                self.written.add((name, variant))
                self.nested(name, variant, members(spec))
        return name + layer

    def struct(self, name, fields, ty, tagged=True, embedded=""):
        lines = [f"type {name} struct {{", embedded]
        for key, spec, optional in fields:
            lines.append(f"{upper(key)} {ty(spec, optional)}" + f' `pulumi:"{key}"`' * tagged)
        self.lines += [*lines, "}"]

    def inputs(self, name, fields, element, tagged=True):
        self.struct(name, fields, lambda *ty: self.family(*ty) + "Input", tagged)
        self.element_type(name, element)

    def element_type(self, name, element):
        body = f"return reflect.TypeOf((*{element})(nil)).Elem()"
        self.lines.append(f"func ({name}) ElementType() reflect.Type {{ {body} }}")

    def converter(self, receiver, family, body):
        self.lines += [
            f"func (v {receiver}) To{family}Output() {family}Output {{ return {body} }}",
            f"func (v {receiver}) To{family}OutputWithContext(context.Context) {family}Output {{",
            f"return v.To{family}Output() }}",
        ]

    def output(self, family, element):
        self.outputs.append(f"{family}Output")
        self.lines += [
            f"type {family}Input interface {{ pulumi.Input; To{family}Output() {family}Output",
            f"To{family}OutputWithContext(context.Context) {family}Output }}",
            f"type {family}Output struct{{ *pulumi.OutputState }}",
        ]
        self.element_type(f"{family}Output", element)
        self.converter(f"{family}Output", family, "v")

    def method(self, receiver, head, given, result, family, body):
        applied = f"o.ApplyT(func(v {given}) {result} {{ {body} }}).({family}Output)"
        self.lines.append(f"func (o {receiver}) {head} {family}Output {{ return {applied} }}")

    def getters(self, name, fields):
        for key, ty, optional in fields:
            types = (name, self.plain(ty, optional), self.family(ty, optional))
            self.method(f"{name}Output", f"{upper(key)}()", *types, f"return v.{upper(key)}")

    def pointer(self, name, inputs):
        self.output(f"{name}Ptr", f"*{name}")
        self.converter(inputs, f"{name}Ptr", f"v.To{name}Output().To{name}PtrOutput()")
        boxed = f"v.ApplyT(func(v {name}) *{name} {{ return &v }}).({name}PtrOutput)"
        self.converter(f"{name}Output", f"{name}Ptr", boxed)
        body = f"var zero {name}; if v != nil {{ return *v }}; return zero"
        self.method(f"{name}PtrOutput", "Elem()", f"*{name}", name, name, body)

    def nested(self, name, variant, fields):
        if variant == "":
            self.struct(name, fields, self.plain)
            self.inputs(f"{name}Args", fields, name)
            self.output(name, name)
            self.converter(f"{name}Args", name, f"pulumi.ToOutput(v).({name}Output)")
            self.getters(name, fields)
        elif variant == "Ptr":
            self.pointer(name, f"{name}Args")
            for key, ty, optional in fields:
                address = "&" * (self.plain(ty, optional) != self.plain(ty, True))
                body = f"if v == nil {{ return nil }}; return {address}v.{upper(key)}"
                types = (f"*{name}", self.plain(ty, True), self.family(ty, True))
                self.method(f"{name}PtrOutput", f"{upper(key)}()", *types, body)
        else:
            array = f"{name}Array"
            self.lines.append(f"type {array} []{name}Input")
            self.element_type(array, f"[]{name}")
            self.output(array, f"[]{name}")
            self.converter(array, array, f"pulumi.ToOutput(v).({array}Output)")
            types, body = (f"[]{name}", name, name), "return v[i.(pulumi.Int)]"
            self.method(f"{array}Output", "Index(i pulumi.IntInput)", *types, body)

    def enum(self, name, spec):
        self.lines.append(f"type {name} string")
        self.lines += [f'const {name}{it["name"]} = {name}("{it["value"]}")' for it in spec["enum"]]
        self.element_type(name, name)
        self.output(name, name)
        self.converter(name, name, f"pulumi.ToOutput(v).({name}Output)")
        self.pointer(name, name)
        body = "if v == nil { return nil }; text := string(*v); return &text"
        types = (f"*{name}", "*string", "pulumi.StringPtr")
        self.method(f"{name}PtrOutput", "ToStringPtrOutput()", *types, body)

    def resource(self, name, token, spec):
        def output(*ty):
            return self.family(*ty) + "Output"

        self.struct(name, members(spec), output, embedded="pulumi.CustomResourceState")
        fields = members(spec, "inputProperties", "requiredInputs")
        for suffix, given in (("Args", fields), ("State", [(*it[:2], True) for it in fields])):
            self.struct(f"plain{name}{suffix}", given, self.plain)
            self.inputs(name + suffix, given, f"plain{name}{suffix}", tagged=False)
        aliases = [f'{{Type: pulumi.String("{it["type"]}")}}' for it in spec.get("aliases", [])]
        head = "ctx *pulumi.Context, name string"
        tail = f"opts ...pulumi.ResourceOption) (*{name}, error) {{ var r {name}"
        self.lines += [
            f"func New{name}({head}, args *{name}Args, {tail}",
            f"if args == nil {{ args = &{name}Args{{}} }}",
            f"opts = append(opts, pulumi.Aliases([]pulumi.Alias{{{', '.join(aliases)}}}))",
            f'return &r, ctx.RegisterResource("{token}", name, args, &r, opts...) }}',
            f"func Get{name}({head}, id pulumi.IDInput, state *{name}State, {tail}",
            f'return &r, ctx.ReadResource("{token}", name, id, state, &r, opts...) }}',
        ]

    def function(self, name, token, spec):
        if any(other.endswith(":" + name[3:]) for other in self.schema["resources"]):
            name = "Lookup" + name[3:]
        result, arguments = f"{name}Result", members(spec["inputs"])
        self.struct(f"{name}Args", arguments, self.plain)
        self.inputs(f"{name}OutputArgs", arguments, f"{name}Args")
        self.struct(result, members(spec["outputs"]), self.plain)
        self.output(result, result)
        self.getters(result, members(spec["outputs"]))
        options = "opts ...pulumi.InvokeOption"
        self.lines += [
            f"func {name}(ctx *pulumi.Context, args *{name}Args, {options}) (*{result}, error) {{",
            f'var r {result}; return &r, ctx.Invoke("{token}", args, &r, opts...) }}',
            f"func {name}Output(ctx *pulumi.Context, args {name}OutputArgs, {options})"
            f" {result}Output {{",
            f"return pulumi.ToOutput(args).ApplyT(func(v interface{{}}) ({result}, error) {{",
            f"plain := v.({name}Args); r, err := {name}(ctx, &plain, opts...); return *r, err",
            f"}}).({result}Output) }}",
        ]
