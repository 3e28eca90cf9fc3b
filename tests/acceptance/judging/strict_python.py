"""Checking Python programs with ty, against a stricter copy of the SDK."""

import re
import venv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

# str is a Sequence[str], so a checker lets "a" pass for ["a"]. It does not fit this
# protocol, because its __contains__ takes only strings.
STRICT_SEQUENCE = """\
from typing import Iterator, Protocol, TypeVar

T = TypeVar("T", covariant=True)

class Sequence(Protocol[T]):
    def __contains__(self, value: object, /) -> bool: ...
    def __getitem__(self, index: int, /) -> T: ...
    def __iter__(self) -> Iterator[T]: ...
    def __len__(self) -> int: ...
    def count(self, value: T, /) -> int: ...
"""

DOCSTRING = re.compile(r'""".*?"""', re.S)
SEQUENCE_IMPORT = re.compile(r"^from typing import .*\bSequence\b.*\n", re.M)
CONSTRUCTORS = re.compile(
    r"    @overload\n(    def __init__\(__self__,\n +resource_name: str,\n +opts: [^\n]*\n)"
    r"(.*?__props__=None\):\n).*?(?=    def _internal_init\()",
    re.S,
)
REQUIRED = re.compile(r"Missing required property '(\w+)'")
DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(\d+): error\[([\w-]+)\] (.*)$", re.M)


class Diagnostic(NamedTuple):
    path: str
    line: int
    column: int
    code: str
    message: str


def configure(toolchain: Path, python_version: str) -> None:
    """Finish a folder whose `site` has ty and Pulumi's own packages."""
    venv.create(toolchain / "empty", symlinks=True)  # hides whatever else is installed
    (toolchain / "ty.toml").write_text(f'[environment]\npython-version = "{python_version}"\n')


def command(toolchain: Path, search_paths: Iterable[Path]) -> list[str | Path]:
    """What checks the working directory. It fails only if ty crashes."""
    words: list[str | Path] = [toolchain / "site/bin/ty", "check", "."]
    words += ["--config-file", toolchain / "ty.toml", "--python", toolchain / "empty"]
    for path in [*search_paths, toolchain / "site"]:
        words += ["--extra-search-path", path]
    words += ["--no-respect-ignore-files", "--output-format", "concise", "--color", "never"]
    return [*words, "--exit-zero"]


def diagnostics(output: str) -> list[Diagnostic]:
    return [
        Diagnostic(path, int(line), int(column), code, message)
        for path, line, column, code, message in DIAGNOSTIC.findall(output)
    ]


def tighten(text: str) -> str:
    """Put into an SDK file's types what it otherwise enforces only when it runs.

    A resource keeps just its keyword constructor, so that each bad argument is an error
    of its own, and the properties it raises "Missing required property" for lose their
    defaults.
    """
    text = DOCSTRING.sub('""', text)
    text = SEQUENCE_IMPORT.sub(r"\g<0>from strict_sequence import Sequence\n", text)
    required = set(REQUIRED.findall(text))

    def constructor(match: re.Match[str]) -> str:
        parameters = [
            line.replace(" = None,", ",") if line.split(":")[0].strip() in required else line
            for line in match[2].splitlines(True)
        ]
        return "".join([match[1], "                 *,\n", *parameters, "        pass\n"])

    return CONSTRUCTORS.sub(constructor, text)
