"""Runs the commands that are on the PATH, on the device that RELEASED_DEVICE names."""

import json
import os
import shutil
import subprocess
from pathlib import Path

STORED = Path(__file__).parents[1] / "stored"
DEVICE = os.environ.get("RELEASED_DEVICE", "cpu")
NUMBER = (int, float)
NULL = type(None)


def run(command, *arguments, status=0, **variables):
    """`status` is the exit status that is expected, or None for any."""
    program = shutil.which(command)
    assert program, f"{command} is not on the PATH"
    words = [program, *map(str, arguments)]
    done = subprocess.run(words, env=os.environ | variables, capture_output=True, text=True)
    assert status in (None, done.returncode), done.stderr
    return done


def facts(command, *arguments):
    return json.loads(run(command, *arguments, "--json").stdout)


def is_refused(command, *arguments):
    done = run(command, *arguments, status=None)
    return done.returncode > 0 and done.stderr != ""


def assert_has(found, **types):
    """Later releases may add keys."""
    for key, allowed in types.items():
        assert isinstance(found[key], allowed), f"{key} is {found[key]!r}"


def assert_positive(found, *keys):
    for key in keys:
        assert found[key] > 0, key
