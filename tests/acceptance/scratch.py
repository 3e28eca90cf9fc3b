"""What the acceptance checks share: their tools, and a repository with a bump."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sdkshift-judge"

PROGRAM = """\
import pulumi_openstack as openstack

openstack.compute.ServerGroup("café", policies=["anti-affinity"])
"""
MIGRATED = PROGRAM.replace('["anti-affinity"]', '"anti-affinity"')


def run(*command, **options):
    """Runs a command that must succeed, and returns its standard output."""
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", **options)
    return done.stdout


def binary():
    if "SDKSHIFT" not in os.environ:
        sys.exit("Set SDKSHIFT to the path of the sdkshift binary.")
    return Path(os.environ["SDKSHIFT"]).resolve()


def apply_recipe(recipe, folder, *options):
    """Returns the report."""
    command = [binary(), "apply", "--plan", recipe, "--format", "json", *options]
    return json.loads(run(*command, cwd=folder))


def require(*packages):
    """Starts the running script again in an environment of its own that has these packages."""
    home = (CACHE / Path(sys.argv[0]).name).resolve()
    if Path(sys.prefix) != home:
        run(sys.executable, "-m", "venv", home)
        run(home / "bin/pip", "install", "--quiet", "--disable-pip-version-check", *packages)
        os.execv(home / "bin/python", [home / "bin/python", *sys.argv])


def conda_environment(program, *packages):
    """The prefix of an environment that has the program, from these packages of conda-forge."""
    home = CACHE / packages[0].replace("=", "-")
    if not (home / "bin" / program).exists():
        create = ["create", "--yes", "--quiet", "--prefix", home, "--channel", "conda-forge"]
        run(micromamba(), *create, *packages)
    return home


def micromamba():
    # Its own installer leaves a shell function and this variable, and may leave PATH alone.
    found = shutil.which("micromamba") or shutil.which(os.environ.get("MAMBA_EXE", ""))
    return found or sys.exit(
        f"{Path(sys.argv[0]).name}: this check gets its tools with micromamba, which was not "
        "found. Install it as its manual describes, and put it on PATH or name it in MAMBA_EXE."
    )


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return run("git", *identity, *arguments, cwd=folder)


def bumped_repository(folder):
    """Commits PROGRAM on main, and on a branch the bump that makes `policies` a string."""

    def commit(version):
        (folder / "requirements.txt").write_text(f"pulumi-openstack=={version}\n")
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--message", version)

    folder.mkdir()
    git(folder, "init", "--quiet", "--initial-branch=main")
    (folder / "__main__.py").write_text(PROGRAM, encoding="utf-8")
    commit("4.1.3")
    git(folder, "switch", "--quiet", "--create", "bump")
    commit("5.0.0")
    return folder
