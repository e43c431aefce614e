"""What differs between array frameworks. None is imported here: its arrays show that it is."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._native import Buffer

LEGACY_DEFAULT_STREAM = 1


@functools.cache
def _name_of(dtype: Any) -> str:
    """Remembered, as NumPy takes longer over it than a small call takes."""
    return str(dtype).removeprefix("torch.")


class NumPy:
    """Also the defaults of the others."""

    to_float = "{}.astype('float64')"
    has_streams = True

    def dtype(self, array: Any) -> str:
        return _name_of(array.dtype)

    def as_float(self, array: Any) -> Any:
        return array.astype(float)

    def stream(self, array: Any) -> int:
        """The CUDA stream that the framework would put work on this array on."""
        return 0

    def buffer(self, name: str, array: Any, stream: int | None) -> Buffer:
        """The array's memory, ready for work on the stream; None is the framework's own."""
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array; pass {name}.filled(...)")
        if any(step % array.itemsize for step in array.strides):
            raise ValueError(f"{name} has strides that are not whole elements; pass a copy")
        bfloat16 = self.dtype(array) == "bfloat16"
        return Buffer(array.view(np.uint16) if bfloat16 else array, bfloat16)

    def why_unwritable(self, array: Any) -> str | None:
        return None if array.flags.writeable else "is read-only"

    def mark_written(self, array: Any) -> None:
        pass

    def empty_like(self, array: Any) -> Any:
        return np.empty_like(array, subok=False)

    def empty(self, like: Any, shape: Sequence[int]) -> Any:
        return np.empty(shape, like.dtype)


class PyTorch(NumPy):
    to_float = "{}.float()"

    def as_float(self, array: Any) -> Any:
        return array.double()

    def stream(self, array: Any) -> int:
        if not array.is_cuda:
            return 0
        return int(sys.modules["torch"].cuda.current_stream(array.get_device()).cuda_stream)

    def buffer(self, name: str, array: Any, stream: int | None) -> Buffer:
        torch = sys.modules["torch"]
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, which bkma does not compute; "
                f"pass {name}.detach(), or call under torch.no_grad()"
            )
        if array.layout != torch.strided or array.is_neg() or array.is_meta:
            raise TypeError(f"{name} is not a plain strided tensor with its values in memory")
        array = array.detach() if array.requires_grad else array
        if stream is not None and self.stream(array) not in (stream, 0):
            return Buffer(array.__dlpack__(stream=stream or LEGACY_DEFAULT_STREAM), False)
        return Buffer(torch.utils.dlpack.to_dlpack(array), False)

    def why_unwritable(self, array: Any) -> str | None:
        return None

    def mark_written(self, array: Any) -> None:
        # So that a backward pass which saved the old values fails, and does not use the new ones.
        if not array.is_inference():
            sys.modules["torch"].autograd.graph.increment_version(array)

    def empty_like(self, array: Any) -> Any:
        return sys.modules["torch"].empty_like(array)

    def empty(self, like: Any, shape: Sequence[int]) -> Any:
        return like.new_empty(shape)


class CuPy(NumPy):
    def stream(self, array: Any) -> int:
        with array.device:
            return int(sys.modules["cupy"].cuda.get_current_stream().ptr)

    def buffer(self, name: str, array: Any, stream: int | None) -> Buffer:
        already_ordered = -1
        consumer = already_ordered if stream is None or self.stream(array) == stream else stream
        with array.device:
            return Buffer(array.__dlpack__(stream=consumer or LEGACY_DEFAULT_STREAM), False)

    def why_unwritable(self, array: Any) -> str | None:
        return None

    def empty_like(self, array: Any) -> Any:
        with array.device:
            return sys.modules["cupy"].empty_like(array)

    def empty(self, like: Any, shape: Sequence[int]) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, like.dtype)


class Jax(NumPy):
    """Its arrays cannot be written, so results are made in our memory and handed over."""

    has_streams = False

    def buffer(self, name: str, array: Any, stream: int | None) -> Buffer:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise TypeError(f"{name} is being traced; call bkma outside jit, vmap and grad")
        array.block_until_ready()
        return Buffer(array.__dlpack__(), False)

    def why_unwritable(self, array: Any) -> str | None:
        return "is a JAX array, which is immutable"


_FRAMEWORKS = [
    ("numpy", "ndarray", NumPy()),
    ("torch", "Tensor", PyTorch()),
    ("cupy", "ndarray", CuPy()),
    ("jax", "Array", Jax()),
]
_BY_TYPE: dict[type, NumPy] = {}


def framework_of(array: object) -> NumPy | None:
    if known := _BY_TYPE.get(type(array)):
        return known
    for module, array_type, framework in _FRAMEWORKS:
        if isinstance(array, getattr(sys.modules.get(module), array_type, ())):
            return _BY_TYPE.setdefault(type(array), framework)
    return None
