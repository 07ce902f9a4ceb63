"""Runs the programs that a user would, and skips where one is absent."""

import shutil
import subprocess

import pytest

from aesgen.target import bundled_target
from aesgen.verify.emulate.native import host_features


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def require_processor(target):
    if missing := set(bundled_target(target).build.cpu_features) - set(host_features()):
        pytest.skip(f"this processor lacks {', '.join(sorted(missing))}")


def attempt(*command, **options):
    require(str(command[0]))
    options = {"capture_output": True, "timeout": 600, **options}
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    return subprocess.run([str(word) for word in command], **options)


def run(*command, **options):
    """What a command prints, which must succeed."""
    result = attempt(*command, text=True, errors="replace", **options)
    assert result.returncode == 0, f"{command} gave {result.returncode}\n{result.stdout}{result.stderr}"
    return result.stdout + result.stderr


def require_build(source, what, *command):
    """Skips unless the command builds this small program, which needs an optional header or library."""
    result = attempt(command[0], "-x", "c", "-", *command[1:], input=source.encode())
    if result.returncode:
        pytest.skip(f"{what} is not installed")
