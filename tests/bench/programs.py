"""Small programs for the benchmark, as file names and their text."""

Files = dict[str, str]

_TS_IMPORT = 'import * as openstack from "@pulumi/openstack";\n'
_PY_IMPORT = "import pulumi_openstack as openstack\n"

# Version 7 of the AWS SDK has one `logging` where version 6 had a list of `loggings`.
AWS_TYPESCRIPT: Files = {
    "index.ts": """\
import * as aws from "@pulumi/aws";

const audit = new aws.s3.Bucket("audit");
new aws.s3.Bucket("assets", { loggings: [{ targetBucket: audit.id }] });
new aws.sqs.Queue("jobs", { visibilityTimeoutSeconds: 60 });
"""
}
AWS_PYTHON: Files = {
    "__main__.py": """\
import pulumi_aws as aws

audit = aws.s3.Bucket("audit")
aws.s3.Bucket("assets", loggings=[{"target_bucket": audit.id}])
aws.sqs.Queue("jobs", visibility_timeout_seconds=60)
"""
}


def typescript_sites(count: int) -> tuple[Files, int]:
    """One file of many sites. Like the others below, it also returns how many sites it made."""
    return {"index.ts": _TS_IMPORT + "".join(map(_typescript_group, range(count)))}, count


def python_sites(count: int) -> tuple[Files, int]:
    return {"__main__.py": _PY_IMPORT + "".join(map(_python_group, range(count)))}, count


def typescript_chain(length: int) -> tuple[Files, int]:
    """A group is written at one end of a chain of re-exports, and read at the other."""
    files = {f"m{n}.ts": f'export {{ group0 }} from "./m{n - 1}";\n' for n in range(1, length + 1)}
    files["m0.ts"] = f"{_TS_IMPORT}export {_typescript_group(0)}"
    read = "export const p = group0.policies;\n"
    files["index.ts"] = f'import {{ group0 }} from "./m{length}";\n{read}'
    return files, 2


def python_chain(length: int) -> tuple[Files, int]:
    files = {f"m{n}.py": f"from m{n - 1} import group0\n" for n in range(1, length + 1)}
    files["m0.py"] = _PY_IMPORT + _python_group(0)
    read = 'pulumi.export("p", group0.policies)\n'
    files["__main__.py"] = f"import pulumi\nfrom m{length} import group0\n{read}"
    return files, 2


def _typescript_group(n: int) -> str:
    arguments = '{ policies: "affinity" }'
    return f'const group{n} = new openstack.compute.ServerGroup("g{n}", {arguments});\n'


def _python_group(n: int) -> str:
    return f'group{n} = openstack.compute.ServerGroup("g{n}", policies="affinity")\n'
