"""How the package was built, and its settings."""

from collections.abc import Callable

from . import _native
from ._arguments import integer
from ._jit import cache, host_compiler, nvrtc

# Far more than any machine has. OpenMP ends the process if it cannot start a thread.
_MOST_THREADS = 4096


def set_num_threads(threads: int | None) -> None:
    """Sets the threads of later calls on the CPU. None goes back to OpenMP's own setting.

    >>> bkma.set_num_threads(1)
    >>> bkma.get_num_threads()
    1
    >>> bkma.set_num_threads(None)
    """
    count = 0 if threads is None else integer("threads", threads)
    if threads is not None and not 1 <= count <= _MOST_THREADS:
        raise ValueError(f"threads is {count}, but must be from 1 to {_MOST_THREADS}, or None")
    _native.set_cpu_threads(count)


def get_num_threads() -> int:
    """The most threads that a call on the CPU uses.

    >>> bkma.get_num_threads() >= 1
    True
    """
    return _native.cpu_threads()


def show_config() -> None:
    """Prints the version, the build, the devices, and what compiles your own operators.

    >>> bkma.show_config()
    bkma:            ...
    built by:        ...
    """
    cuda = f"{_native.cuda_version}, for architectures {_native.cuda_architectures}"
    folder = cache.folder()
    rows = {
        "bkma": _native.version,
        "built by": _native.compiler,
        "built with CUDA": cuda if _native.cuda_version else "no",
        "CPU": _native.device_name(None),
        "C++ compiler": _found(lambda: " ".join(host_compiler.command())),
        "cache": f"{folder}, up to {cache.most_bytes()} bytes" if folder else "off",
    }
    if _native.cuda_version:
        rows["first card"] = _found(lambda: _native.device_name(0))
        rows["NVRTC"] = _found(nvrtc.library_path)
    for name, value in rows.items():
        print(f"{name + ':':17}{value}")


def _found(find: Callable[[], str]) -> str:
    try:
        return find()
    except RuntimeError as missing:
        return f"none ({missing})"
