"""Compiles for a card with NVRTC, NVIDIA's run-time compiler. That needs no card and no toolkit."""

import contextlib
import ctypes
import functools
import importlib.util
import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import _native
from . import cache, headers

_OPTIONS = ["-std=c++20", "-default-device", "-w"]
# PTX leaves out the zeros at an array's end.
_IMAGE = re.compile(r"\.b8 bkma_image\[(\d+)\](?: = \{([^}]*)\})?;")


def library_path() -> str:
    """Of the major version that bkma was built with, which the driver is known to support."""
    major = _native.cuda_version.partition(".")[0] or "13"
    packages = importlib.util.find_spec("nvidia")
    toolkits = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    folders = [
        Path(package, name, "lib")
        for package in (packages and packages.submodule_search_locations) or []
        for name in (f"cu{major}", "cuda_nvrtc")
    ]
    folders += [Path(each) for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each]
    folders += [Path(sys.prefix, "lib"), *(Path(each, "lib64") for each in toolkits if each)]
    folders.append(Path(f"/usr/lib/{platform.machine()}-linux-gnu"))
    for folder in folders:
        if (path := folder / f"libnvrtc.so.{major}").exists():
            return str(path)
    raise RuntimeError(
        f"your own operators need NVRTC {major} on a card, and it was not found; install it with "
        f'`pip install "bkma[cuda{major}]"`, or set CUDA_HOME to a toolkit that has it; the '
        "built-in operators do not need it"
    )


def image(source: str, architecture: int) -> bytes:
    """The bytes of the constant `bkma_image`, which the source defines."""
    options = [*_OPTIONS, f"-arch=compute_{architecture}"]

    def build() -> bytes:
        with _program(source, options) as program:
            found = _IMAGE.search(_output(program, "PTX").decode())
        if found is None:
            raise headers.CompileError("an operator that is given as text cannot hold an address")
        values = bytes(int(each) for each in (found[2] or "0").split(","))
        return values.ljust(int(found[1]), b"\0")

    return cache.fetch(_key(source, *options), build)


def kernel(source: str, kernel_type: str, architecture: int) -> tuple[bytes, str]:
    """The machine code and the symbol of a kernel, whose type a plan has named."""
    source += f"\nnamespace bkma::detail::jit {{ using chosen = {kernel_type}; }}\n"
    entry = b"bkma::detail::cuda::bkma_kernel<bkma::detail::jit::chosen>"
    options = [*_OPTIONS, f"-arch=sm_{architecture}"]

    def build() -> bytes:
        with _program(source, options, entry) as program:
            symbol = ctypes.c_char_p()
            _call("GetLoweredName", program, entry, ctypes.byref(symbol))
            return (symbol.value or b"") + b"\n" + _output(program, "CUBIN")

    symbol, _, code = cache.fetch(_key(source, *options), build).partition(b"\n")
    return code, symbol.decode()


def _key(*parts: str) -> str:
    return cache.key_of([*parts, headers.identity(), headers.identity_of_tool(library_path())])


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(library_path())
    library.nvrtcGetErrorString.restype = ctypes.c_char_p
    return library


def _call(name: str, *arguments: Any) -> None:
    if status := getattr(_library(), f"nvrtc{name}")(*arguments):
        raise RuntimeError(f"nvrtc{name} failed: {_library().nvrtcGetErrorString(status).decode()}")


def _output(program: ctypes.c_void_p, what: str) -> bytes:
    size = ctypes.c_size_t()
    _call(f"Get{what}Size", program, ctypes.byref(size))
    room = ctypes.create_string_buffer(size.value)
    _call(f"Get{what}", program, room)
    return room.raw


@contextlib.contextmanager
def _program(source: str, options: list[str], *entries: bytes) -> Iterator[ctypes.c_void_p]:
    """A program that has been compiled."""
    program = ctypes.c_void_p()
    _call("CreateProgram", ctypes.byref(program), source.encode(), b"bkma", 0, None, None)
    try:
        for entry in entries:
            _call("AddNameExpression", program, entry)
        given = [os.fsencode(each) for each in (*options, f"-I{headers.FOLDER}")]
        listed = (ctypes.c_char_p * len(given))(*given)
        if _library().nvrtcCompileProgram(program, len(given), listed):
            log = _output(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
            raise headers.CompileError(f"NVRTC cannot compile the operator.\n{log}")
        yield program
    finally:
        _call("DestroyProgram", ctypes.byref(program))
