import os
import shlex
import subprocess

import bkma
import pytest
import torch
from bkma._jit import headers, host_compiler
from support import Place

ON_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(
    params=[
        "numpy",
        "torch",
        pytest.param("torch-cuda", marks=ON_GPU),
        pytest.param("cupy", marks=ON_GPU),
    ]
)
def place(request):
    return Place(request.param)


@pytest.fixture(params=["numpy", pytest.param("cupy", marks=ON_GPU)])
def each_device(request):
    """For tests in which the framework can make no difference."""
    return Place(request.param)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=ON_GPU)])
def device(request):
    """For tests of PyTorch alone."""
    return request.param


@pytest.fixture
def many_threads():
    """So that the CPU cuts a long line on any machine."""
    bkma.set_num_threads(5)
    yield
    bkma.set_num_threads(None)


@pytest.fixture
def quick_compiles(monkeypatch):
    """Compiles unoptimised, in a third of the time, for tests of many operators' mathematics."""
    monkeypatch.setenv("CXX", f"{os.environ.get('CXX', 'c++')} -O0")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Unless one is chosen, tests compile afresh and leave the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        if "BKMA_CACHE" not in os.environ:
            patch.setenv("BKMA_CACHE", str(tmp_path_factory.mktemp("cache")))
            patch.setenv("CXX", with_precompiled_headers(tmp_path_factory.mktemp("headers")))
        yield


def with_precompiled_headers(folder):
    """The compiler's command. Reading the headers is otherwise up to half of each compilation.

    GCC takes whichever file in `cpu.hpp.gch` suits its options, and else reads the header itself.
    """
    compiler = host_compiler.command()
    precompiled = folder / "bkma/jit/cpu.hpp.gch"
    precompiled.mkdir(parents=True)
    (folder / "all.hpp").write_text("#include <bkma/jit/cpu.hpp>\n")
    flags = [*host_compiler.flags_for_this_cpu(), f"-I{headers.FOLDER}"]
    for level in "-O0", "-O2":
        output = ["-c", folder / "all.hpp", "-o", precompiled / level]
        subprocess.run([*compiler, *flags, level, *output], check=True)
    return shlex.join([*compiler, f"-I{folder}"])
