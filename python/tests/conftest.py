import os

import bkma
import pytest
import torch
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
    """For tests of the mathematics of many small operators. This takes a quarter of the time."""
    monkeypatch.setenv("CXX", f"{os.environ.get('CXX', 'c++')} -O0")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Unless one is chosen, tests compile afresh and leave the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        if "BKMA_CACHE" not in os.environ:
            patch.setenv("BKMA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
