"""What the action, install and sarif checks share: their tools, and a repository with a bump."""

import os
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


def require(*packages):
    """Starts the running script again in an environment of its own that has these packages."""
    home = (CACHE / Path(sys.argv[0]).name).resolve()
    if Path(sys.prefix) != home:
        run(sys.executable, "-m", "venv", home)
        run(home / "bin/pip", "install", "--quiet", "--disable-pip-version-check", *packages)
        os.execv(home / "bin/python", [home / "bin/python", *sys.argv])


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
