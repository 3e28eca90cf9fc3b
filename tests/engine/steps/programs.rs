//! One small program for each language and each way of passing a value.

use sdkshift::api::Name;
use serde_json::Value as Json;

pub struct Dialect {
    pub extension: &'static str,
    header: &'static str,
    /// In each, `MAKE` starts the call, `KEY` is the property and `VALUE` its literal.
    pub forms: &'static [Form],
}

pub struct Form {
    pub name: &'static str,
    code: &'static str,
    /// Whether the resource gets the value when the program runs.
    pub is_given: bool,
}

const fn given(name: &'static str, code: &'static str) -> Form {
    Form { name, code, is_given: true }
}

const fn absent(name: &'static str, code: &'static str) -> Form {
    Form { name, code, is_given: false }
}

const SCRIPT_HEADER: &str = "import * as acme from \"@pulumi/acme\";\n\
    import * as pulumi from \"@pulumi/pulumi\";\nconst config = new pulumi.Config();\n";

const SCRIPT_FORMS: &[Form] = &[
    given("literal", "new MAKE, { KEY: VALUE });"),
    given(
        "variable",
        "const value = VALUE;\nconsole.assert(value !== null);\nnew MAKE, { KEY: value });",
    ),
    given(
        "there",
        "const value = config.getBoolean(\"yes\") ? VALUE : undefined;\nnew MAKE, { KEY: value });",
    ),
    absent(
        "absent",
        "const value = config.getBoolean(\"no\") ? VALUE : undefined;\nnew MAKE, { KEY: value });",
    ),
    absent("unset", "new MAKE, {});"),
    given("output", "const value = pulumi.output(VALUE);\nnew MAKE, { KEY: value });"),
    absent(
        "empty-output",
        "const value = pulumi.output(config.getBoolean(\"no\") ? VALUE : undefined);\nnew MAKE, { KEY: value });",
    ),
    given("spread", "const common = { KEY: VALUE };\nnew MAKE, { ...common });"),
    absent("idle-spread", "new MAKE, { ...(config.getBoolean(\"no\") ? { KEY: VALUE } : {}) });"),
    given("shared", "export const common = { KEY: VALUE };\nnew MAKE, { ...common });"),
    given("helper", "function make(value) {\n    new MAKE, { KEY: value });\n}\nmake(VALUE);"),
    given("helper-args", "const make = (args) => new MAKE, args);\nmake({ KEY: VALUE });"),
];

const PYTHON_FORMS: &[Form] = &[
    given("literal", "MAKE, KEY=VALUE)"),
    given("variable", "value = VALUE\nassert value is not None\nMAKE, KEY=value)"),
    given("there", "value = VALUE if config.get_bool(\"yes\") else None\nMAKE, KEY=value)"),
    absent("absent", "value = VALUE if config.get_bool(\"no\") else None\nMAKE, KEY=value)"),
    absent("unset", "MAKE)"),
    given("output", "value = pulumi.Output.from_input(VALUE)\nMAKE, KEY=value)"),
    absent(
        "empty-output",
        "value = pulumi.Output.from_input(VALUE if config.get_bool(\"no\") else None)\nMAKE, KEY=value)",
    ),
    given("spread", "common = {\"KEY\": VALUE}\nMAKE, **common)"),
    absent("idle-spread", "MAKE, **({\"KEY\": VALUE} if config.get_bool(\"no\") else {}))"),
    given("shared", "common = {\"KEY\": VALUE}\nassert \"KEY\" in str(common)\nMAKE, **common)"),
    given("helper", "def make(value):\n    MAKE, KEY=value)\n\nmake(VALUE)"),
    given("helper-args", "def make(**inputs):\n    MAKE, **inputs)\n\nmake(KEY=VALUE)"),
];

pub const TYPESCRIPT: Dialect =
    Dialect { extension: "ts", header: SCRIPT_HEADER, forms: SCRIPT_FORMS };
pub const JAVASCRIPT: Dialect = Dialect { extension: "mjs", ..TYPESCRIPT };
pub const PYTHON: Dialect = Dialect {
    extension: "py",
    header: "import pulumi\nimport pulumi_acme as acme\n\nconfig = pulumi.Config()\n",
    forms: PYTHON_FORMS,
};

impl Dialect {
    pub fn program(
        &self,
        form: &Form,
        name: &str,
        resource: &str,
        key: &str,
        value: &Json,
    ) -> String {
        let (mut key, mut literal) = (key.to_owned(), value.to_string());
        if self.extension == "py" {
            key = Name::from_camel(&key).snake;
            literal = literal.replace("true", "True").replace("false", "False");
        }
        let make = format!("acme.store.{resource}(\"{name}\"");
        let code = form.code.replace("MAKE", &make).replace("KEY", &key).replace("VALUE", &literal);
        format!("{}{code}\n", self.header)
    }
}
