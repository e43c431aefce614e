"""The C++ headers that operators are compiled against."""

import functools
import hashlib
import os
from pathlib import Path

from .. import _native

FOLDER = Path(_native.__file__).parent / "include"


class CompileError(RuntimeError):
    """A compiler refused an operator. The message has what it said.

    >>> try:
    ...     bkma.cpp.map(bkma.cpp.Operator("struct op { missing value; };", "op"), np.ones(3))
    ... except bkma.CompileError as refusal:
    ...     print("missing" in str(refusal))
    True
    """


@functools.cache
def identity() -> str:
    """Changes with any header."""
    if not FOLDER.is_dir():
        raise RuntimeError(f"bkma's headers are not in {FOLDER}; install the package again")
    contents = hashlib.sha256()
    for path in sorted(map(str, FOLDER.rglob("*.hpp"))):
        with open(path, "rb", buffering=0) as header:
            contents.update(header.read())
    return contents.hexdigest()


def identity_of_tool(path: str) -> str:
    """Changes when the tool is replaced. Asking for its version would take a new process."""
    status = os.stat(path)
    return f"{os.path.realpath(path)} {status.st_size} {status.st_mtime_ns}"
