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
