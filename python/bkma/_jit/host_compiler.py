"""Compiles a step for the CPU, with the system's C++ compiler."""

import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from .. import _native
from . import cache, headers

_FLAGS = [
    *("-std=c++20", "-O2", "-w", "-pipe", "-shared", "-fPIC", "-fvisibility=hidden"),
    # Neither changes a value, and without them a `sqrt` or a `where` is not vectorised.
    *("-fno-math-errno", "-fno-trapping-math"),
]
_AVX2 = ["-mavx2", "-mfma"]
_VECTOR_FLAGS = {
    16: [],
    32: _AVX2,
    64: [*_AVX2, "-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw"],
}
_VARIABLES_OF_COMPILERS = ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "GCC_EXEC_PREFIX")
_REMEDY = (
    "install g++ 12 or later (on Debian or Ubuntu, `apt install g++`), or set CXX to a C++20 "
    "compiler; the built-in operators need none"
)

_loaded: dict[str, _native.CompiledStep] = {}


def command() -> list[str]:
    chosen = shlex.split(os.environ.get("CXX", ""))
    for name in chosen[:1] or ("c++", "g++", "clang++"):
        if path := shutil.which(name):
            return [path, *chosen[1:]]
    cause = (
        f"CXX is {chosen[0]!r}, which is not a program" if chosen else "there is none on the PATH"
    )
    raise RuntimeError(f"your own operators need a C++ compiler on the CPU, but {cause}; {_REMEDY}")


def flags_for_this_cpu() -> list[str]:
    vector_bytes = _native.vector_bytes()
    return [*_FLAGS, *_VECTOR_FLAGS[vector_bytes], f"-DBKMA_DETAIL_VECTOR_BYTES={vector_bytes}"]


def compiled(source: str) -> _native.CompiledStep:
    compiler, flags = command(), flags_for_this_cpu()
    tools = [headers.identity_of_tool(path) for path in map(shutil.which, compiler) if path]
    system = [platform.machine(), os.confstr("CS_GNU_LIBC_VERSION") or ""]
    variables = [os.environ.get(name, "") for name in _VARIABLES_OF_COMPILERS]
    key = cache.key_of([source, headers.identity(), *compiler, *flags, *tools, *system, *variables])
    if key not in _loaded:
        _loaded[key] = _load(
            key, cache.fetch(key, lambda: _compile([compiler[0], *flags, *compiler[1:]], source))
        )
    return _loaded[key]


def _compile(command: list[str], source: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="bkma-") as folder:
        library = Path(folder, "step.so")
        done = subprocess.run(
            [*command, f"-I{headers.FOLDER}", "-x", "c++", "-", "-o", library],
            input=source,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode == 0:
            return library.read_bytes()
    raise headers.CompileError(
        f"{command[0]} cannot compile the operator. If it is the compiler that is at fault, "
        f"{_REMEDY}.\n{done.stderr}"
    )


def _load(key: str, library: bytes) -> _native.CompiledStep:
    """From a copy, as a process crashes if a library that it has loaded is then cut short."""
    # The loader takes any library whose name it has seen to be the same one.
    with tempfile.NamedTemporaryFile(prefix=f"bkma-{key}-", suffix=".so") as copy:
        copy.write(library)
        copy.flush()
        return _native.CompiledStep.load(copy.name)
