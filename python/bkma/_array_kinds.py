"""How a repeated call reads the arrays of each framework, without exporting them.

An `ArrayKind` is made of four things:

- A reader, which gives an array's address and layout. It is None for NumPy's array interface, the
  capsule of DLPack's C exchange API, or a function that returns a `Description`, or None for an
  array that it cannot describe.
- A function that is given all the call's arrays of the kind. It says whether they would pass every
  check that their layouts do not decide.
- A function that gives the current stream of a card.
- A function that tells the framework that `out` was written.
"""

import functools
import sys
from typing import Any

import numpy as np

from ._frameworks import CuPy, PyTorch
from ._native import ArrayKind
from ._tensors import plain_tensor_test

# The address, the card or -1, a number for the dtype, the bytes of an element, the shape, the
# strides, and the bytes that a stride of 1 stands for.
Description = tuple[int, int, int, int, tuple[int, ...], tuple[int, ...], int]

# NumPy's scalars cannot change, so they are treated as Python's numbers are.
NUMBER_TYPES = (np.float64, np.float32, np.float16, np.int64, np.int32, np.bool_)

_NUMPY = ArrayKind(None, None, None, None)


@functools.lru_cache(maxsize=64)
def kind_of(array_type: type) -> ArrayKind | None:
    """A subclass has none, since it may change what any attribute means."""
    if array_type is np.ndarray:
        return _NUMPY
    torch = sys.modules.get("torch")
    if torch and array_type in (torch.Tensor, torch.nn.Parameter):
        return _torch_kind(torch)
    if array_type is getattr(sys.modules.get("cupy"), "ndarray", None):
        return ArrayKind(_describe_cupy_array, None, CuPy.stream_on, None)
    if (xla := sys.modules.get("bkma._transforms.xla")) and array_type is xla.Lent:
        return ArrayKind(xla.Lent.described, None, xla.current_stream, None)
    return None


@functools.cache
def _torch_kind(torch: Any) -> ArrayKind:
    # Older versions of PyTorch do not have the exchange API.
    exchange_api = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
    return ArrayKind(
        exchange_api if type(exchange_api).__name__ == "PyCapsule" else _describe_tensor,
        plain_tensor_test(torch),
        getattr(torch._C, "_cuda_getCurrentRawStream", PyTorch.stream_on),
        PyTorch().mark_written,
    )


def _describe_tensor(tensor: Any) -> Description | None:
    if not (tensor.is_cuda or tensor.is_cpu):
        return None
    try:
        address = tensor.data_ptr()
    except RuntimeError:
        return None
    size = tensor.element_size()
    # PyTorch has one object for each dtype.
    return address, tensor.get_device(), id(tensor.dtype), size, tensor.shape, tensor.stride(), size


def _describe_cupy_array(array: Any) -> Description | None:
    dtype = array.dtype
    if not dtype.isnative:
        return None
    return array.data.ptr, array.device.id, dtype.num, dtype.itemsize, array.shape, array.strides, 1
