"""The steps of action.yml that do more than one command. Its inputs arrive as variables."""

import itertools
import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

PAGE_SIZE = 100


def preview() -> None:
    """Writes the patch and the report outside the work tree, and prints the annotations."""
    folder = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]))
    patch, report = folder / "sdkshift.patch", folder / "report.md"
    is_pending = False
    if os.environ["NEEDED"] == "false":
        # An earlier comment may be about a bump that has been taken back.
        report.write_text("## sdkshift: Nothing to migrate\n\nNo file that pins an SDK changed.\n")
        patch.touch()
    else:
        print_as_text(sdkshift("diff", "--output", str(patch)).stderr)
        sdkshift("check", "--format", "markdown", "--output", str(report))
        check = sdkshift("check", "--format", "github")
        sys.stdout.buffer.write(check.stdout)
        is_pending = check.returncode != 0
    outputs = {
        "pending": "true" if is_pending else "false",
        "patch": patch if patch.stat().st_size else "",
        "report": report,
    }
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


def sdkshift(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    source = [f"--base={os.environ['BASE']}", *shlex.split(os.environ["ARGUMENTS"])]
    states = [line.strip() for line in os.environ["STATE"].splitlines()]
    source[1:1] = [f"--state={path}" for path in states if path]
    done = subprocess.run([os.environ["SDKSHIFT"], *arguments, *source], capture_output=True)
    if done.returncode not in (0, 1):
        print_as_text(done.stderr)
        sys.exit("::error title=sdkshift::The run failed. The log gives the cause and the remedy.")
    return done


def print_as_text(text: bytes) -> None:
    """Prints text that quotes users' code, where the runner must obey no workflow command."""
    token = secrets.token_hex().encode()
    sys.stdout.buffer.write(b"::stop-commands::%s\n%s\n::%s::\n" % (token, text, token))
    sys.stdout.buffer.flush()


def publish() -> None:
    """Writes the step summary and, where the token allows, the comment."""
    report = Path(os.environ["REPORT"]).read_text(encoding="utf-8")
    if url := os.environ["PATCH_URL"]:
        report += f"\n[Download the patch]({url}), for `git apply` in the repository's root.\n"
    append("GITHUB_STEP_SUMMARY", report)
    if number := os.environ["PULL_REQUEST"]:
        try:
            comment(number, report)
        except OSError as error:
            print(f"::notice title=sdkshift::No comment was made ({error}). See the step summary.")


def comment(number: str, report: str) -> None:
    """Updates our comment. Starts one only if there is something to do."""
    marker = f"<!-- sdkshift: {urllib.parse.quote(os.environ['NAME'])} -->\n"
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    body = {"body": marker + report}
    if earlier := find_comment(f"{issues}/{number}/comments", marker):
        if earlier["body"] != body["body"]:
            call("PATCH", f"{issues}/comments/{earlier['id']}", body)
    elif os.environ["PENDING"] == "true":
        call("POST", f"{issues}/{number}/comments", body)


def find_comment(path: str, marker: str) -> Any:
    """Anyone can type the marker, so the author must be the token's user, or else a bot."""
    try:
        key, ours = "login", call("GET", "/user")["login"]
    except urllib.error.HTTPError:
        key, ours = "type", "Bot"
    for page in itertools.count(1):
        comments = call("GET", f"{path}?per_page={PAGE_SIZE}&page={page}")
        for found in comments:
            if found["body"].startswith(marker) and (found["user"] or {}).get(key) == ours:
                return found
        if len(comments) < PAGE_SIZE:
            return None


def call(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    request = urllib.request.Request(
        os.environ["GITHUB_API_URL"] + path,
        method=method,
        data=json.dumps(body).encode() if body else None,
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
    )
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN']}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    {"preview": preview, "publish": publish}[sys.argv[1]]()
