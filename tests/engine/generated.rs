//! Seeded TypeScript and Python programs that set `ServerGroup.policies` to one value.

/// In a statement, `$` is the value, `@` a number that makes names unique and `CLASS` the resource.
/// A backtick is the quote that the file uses.
struct Vocabulary {
    extension: &'static str,
    /// Imports and declarations, each with the name that it gives the class.
    headers: &'static [(&'static str, &'static str)],
    declarations: &'static str,
    sites: &'static [&'static str],
    expressions: &'static [&'static str],
    bystanders: &'static [&'static str],
}

const LITERALS: &[&str] = &["`affinity`", "``", "`é]`", "`a\\\\`", "`# // /*`", "`policies`"];

const TYPESCRIPT: Vocabulary = Vocabulary {
    extension: "ts",
    headers: &[
        ("import * as os from `@pulumi/openstack`;", "os.compute.ServerGroup"),
        ("import { compute } from `@pulumi/openstack`", "compute.ServerGroup"),
        ("import { ServerGroup as Group } from `@pulumi/openstack/compute`;", "Group"),
    ],
    declarations: "import * as pulumi from `@pulumi/pulumi`;\n\
        const config = new pulumi.Config();\nconst policy = `affinity`;",
    sites: &[
        "new CLASS(`g@`, { policies: $ });",
        "new CLASS(`g@`,{name:`é`,`policies`:$})",
        "const group@ = new CLASS(`g`, {\n\t// policies: é\n\tpolicies: $, // why\n});",
        "new CLASS(`g@`, {\n    policies /* a */ :\n        $ /* b */\n}, { protect: true });",
        "const args@ = { policies: $ };\nnew CLASS(`g`, args@);",
        "for (const name of [`a`, `b`]) {\n  new CLASS(name, { ...{ name }, policies: $ });\n}",
        "export function make@() {\n  return new CLASS(`g`, { policies: $, });\n}",
    ],
    expressions: &[
        "policy",
        "`soft-` + policy",
        "config.get(`p`)",
        "config.require(`p`)",
        "config.get(`p`) ?? `affinity`",
        "config.getBoolean(`b`) ? `affinity` : undefined",
        "pulumi.output(policy).apply(p => p.trim())",
        "JSON.parse(policy)",
    ],
    bystanders: &[
        "// new CLASS(`é@`, { policies: `x` });",
        "const other@ = { policies: `é` };  ",
        "/* @\n\n*/",
        "console.log( `policies: @` ) ;",
    ],
};

const PYTHON: Vocabulary = Vocabulary {
    extension: "py",
    headers: &[
        ("import pulumi_openstack as openstack", "openstack.compute.ServerGroup"),
        ("from pulumi_openstack import compute", "compute.ServerGroup"),
        ("from pulumi_openstack.compute import (\n    ServerGroup as Group,\n)", "Group"),
    ],
    declarations: "import json\nimport pulumi\nconfig = pulumi.Config()\npolicy = `affinity`",
    sites: &[
        "CLASS(`g@`, policies=$)",
        "CLASS(`g@`,name=`é`,policies = $);",
        "group@ = CLASS(\n\t`g`,\n\t# policies=é\n\tpolicies=$,  # why\n)",
        "group@ = \\\n    CLASS(`g`, policies=  # a\n        $  # b\n    )",
        "args@ = {`policies`: $}\nCLASS(`g`, **args@)",
        "for name@ in [`a`, `b`]:\n  CLASS(name@, policies=$)",
        "def make@():\n\treturn CLASS(`g`, **dict(policies=$))",
    ],
    expressions: &[
        "policy",
        "f`soft-{policy}`",
        "config.get(`p`)",
        "config.require(`p`)",
        "config.get(`p`) or `affinity`",
        "`affinity` if config.get_bool(`b`) else None",
        "pulumi.Output.from_input(policy).apply(lambda p: p.strip())",
        "json.loads(policy)",
    ],
    bystanders: &[
        "# CLASS(`é@`, policies=`x`)",
        "other@ = dict(policies=`é`)  ",
        "``` @\n\n```",
        "print( `policies=@` )",
    ],
};

pub struct Program {
    pub name: String,
    pub source: Vec<u8>,
    /// The statements that hold no site, in order.
    pub bystanders: Vec<Vec<u8>>,
    /// The source with brackets around each value, if all of them are literals.
    pub wrapped: Option<Vec<u8>>,
}

pub fn program(seed: u64) -> Program {
    let mut random = Random(seed);
    let words = random.pick(&[&TYPESCRIPT, &PYTHON]);
    let (header, class) = random.pick(words.headers);
    let quote = random.pick(&["\"", "'"]);
    let line_end = random.pick(&["\n", "\r\n"]);
    let (mark, is_latin_1) = random.pick(&[("", false), ("\u{feff}", false), ("", true)]);
    let ending = random.pick(&["", "\n", "\n\n"]);
    let only_literals = random.pick(&[true, false]);
    let encode = |text: &str| -> Vec<u8> {
        let text = text.replace("CLASS", class).replace('`', quote).replace('\n', line_end);
        if is_latin_1 { text.chars().map(|c| c as u8).collect() } else { text.into_bytes() }
    };

    let mut source = format!("{mark}{header}\n{}", words.declarations);
    let mut wrapped = source.clone();
    let mut bystanders = vec![encode(&source)];
    for number in 0..random.pick(&[1, 2, 3, 8]) {
        let mut statement =
            |choices: &[&str]| random.pick(choices).replace('@', &number.to_string());
        let (bystander, site) = (statement(words.bystanders), statement(words.sites));
        let values = random.pick(&[LITERALS, words.expressions]);
        let value = random.pick(if only_literals { LITERALS } else { values });
        source += &format!("\n{bystander}\n{}", site.replace('$', value));
        wrapped += &format!("\n{bystander}\n{}", site.replace('$', &format!("[{value}]")));
        bystanders.push(encode(&format!("\n{bystander}\n")));
    }
    Program {
        name: format!("seed{seed}.{}", words.extension),
        source: encode(&(source + ending)),
        bystanders,
        wrapped: only_literals.then(|| encode(&(wrapped + ending))),
    }
}

/// SplitMix64, so that a seed means the same program everywhere.
struct Random(u64);

impl Random {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        choices[((mixed ^ (mixed >> 31)) % choices.len() as u64) as usize]
    }
}
