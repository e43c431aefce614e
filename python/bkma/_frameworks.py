"""What differs between array frameworks. None is imported here: its arrays show that it is."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._elements import ELEMENTS
from ._native import Buffer, OnCard
from ._tensors import check_tensor, check_untransformed
from ._transforms import Transformed

DEFAULT_STREAM = 0


@functools.cache
def spelled(dtype: Any) -> str:
    """Remembered, as NumPy takes longer over it than a small call takes."""
    return str(dtype).removeprefix("torch.")


class NumPy:
    """Also the defaults of the others."""

    to_float = "{}.astype('float64')"
    has_streams = True
    module_name = "numpy"

    @property
    def module(self) -> Any:
        """Has NumPy's common functions, under their names there."""
        return sys.modules[self.module_name]

    def check_untransformed(self, name: str, array: Any) -> None:
        """Raises `Transformed` if the framework must see what is done with the array."""

    def converted(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype, copy=False)

    def has_doubles(self) -> bool:
        """Whether its own arithmetic can have numbers of 64 bits."""
        return True

    def copied(self, array: Any) -> Any:
        return array.copy()

    def conjugated(self, array: Any) -> Any:
        return array.conj()

    def on_host(self, array: Any) -> Any:
        return np.asarray(array)

    def assign(self, to: Any, values: Any) -> None:
        """Converts the values, which must not change meanwhile."""
        np.copyto(to, values, "unsafe")

    def card(self, array: Any) -> int | None:
        """The number of its CUDA device."""
        return None

    def placement(self, array: Any) -> tuple[int, tuple[int, ...]]:
        """The address of its first element, and its strides in bytes."""
        return array.__array_interface__["data"][0], array.strides

    def beside(self, like: Any, values: Any) -> Any:
        """An array on the device of `like`, from one of NumPy's or of this framework's."""
        return self.module.asarray(values)

    def filled(self, like: Any, shape: Sequence[int], value: complex = 0) -> Any:
        return self.module.full(shape, value, like.dtype)

    def dtype(self, array: Any) -> str:
        return spelled(array.dtype)

    def as_float(self, array: Any) -> Any:
        return array.astype(float)

    def stream(self, array: Any) -> int:
        """The stream that the framework would put work on, for an array on a CUDA device."""
        return DEFAULT_STREAM

    def buffer(self, name: str, array: Any) -> Buffer:
        """The array's memory, which work on `stream(array)` may still be using."""
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array; pass {name}.filled(...)")
        if any(step % array.itemsize for step in array.strides):
            raise ValueError(f"{name} has strides that are not whole elements; pass a copy")
        bfloat16 = self.dtype(array) == "bfloat16"
        return Buffer(array.view(np.uint16) if bfloat16 else array, bfloat16, None)

    def why_unwritable(self, array: Any) -> str | None:
        return None if array.flags.writeable else "is read-only"

    def mark_written(self, array: Any) -> None:
        pass

    def empty_like(self, array: Any, dtype: str | None = None) -> Any:
        return np.empty_like(array, dtype, subok=False)

    def empty(self, like: Any, shape: Sequence[int], dtype: str | None = None) -> Any:
        return np.empty(shape, dtype or like.dtype)

    def empty_transposed(self, like: Any, shape: Sequence[int]) -> Any:
        """Its last two axes lie in memory in the other order."""
        return self.empty(like, (*shape[:-2], shape[-1], shape[-2])).swapaxes(-1, -2)


class PyTorch(NumPy):
    to_float = "{}.float()"
    module_name = "torch"

    def check_untransformed(self, name: str, array: Any) -> None:
        check_untransformed(name, array)

    def converted(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self.module, dtype))

    def copied(self, array: Any) -> Any:
        return array.clone()

    def conjugated(self, array: Any) -> Any:
        return array.conj_physical()

    def on_host(self, array: Any) -> Any:
        wide = array.detach().float() if self.dtype(array) == "bfloat16" else array.detach()
        try:
            return np.array(wide.tolist(), self.dtype(wide))
        except RuntimeError:
            return None

    def assign(self, to: Any, values: Any) -> None:
        to.copy_(values)

    def card(self, array: Any) -> int | None:
        return array.get_device() if array.is_cuda else None

    def placement(self, array: Any) -> tuple[int, tuple[int, ...]]:
        return array.data_ptr(), tuple(step * array.element_size() for step in array.stride())

    def beside(self, like: Any, values: Any) -> Any:
        if isinstance(values, self.module.Tensor):
            return values.to(like.device)
        # PyTorch takes no negative strides.
        return self.module.tensor(np.array(values, order="C"), device=like.device)

    def filled(self, like: Any, shape: Sequence[int], value: complex = 0) -> Any:
        return like.new_full(shape, value)

    def as_float(self, array: Any) -> Any:
        return array.double()

    def stream(self, array: Any) -> int:
        return self.stream_on(array.get_device())

    @staticmethod
    def stream_on(card: int) -> int:
        return int(sys.modules["torch"].cuda.current_stream(card).cuda_stream)

    def buffer(self, name: str, array: Any) -> Buffer:
        check_tensor(name, array)
        array = array.detach() if array.requires_grad else array
        return Buffer(sys.modules["torch"].utils.dlpack.to_dlpack(array), False, self.card(array))

    def why_unwritable(self, array: Any) -> str | None:
        return None

    def mark_written(self, array: Any) -> None:
        # So that a backward pass which saved the old values fails, and does not use the new ones.
        if not array.is_inference():
            sys.modules["torch"].autograd.graph.increment_version(array)

    def empty_like(self, array: Any, dtype: str | None = None) -> Any:
        torch = sys.modules["torch"]
        return (
            torch.empty_like(array, dtype=getattr(torch, dtype))
            if dtype
            else torch.empty_like(array)
        )

    def empty(self, like: Any, shape: Sequence[int], dtype: str | None = None) -> Any:
        if shape and not dtype:
            # PyTorch parses this form in two thirds of the time.
            return like.new_empty(*shape)
        return like.new_empty(shape, dtype=dtype and getattr(sys.modules["torch"], dtype))

    def empty_transposed(self, like: Any, shape: Sequence[int]) -> Any:
        """Autograd would not let a result that is a view be changed in place."""
        strides = (shape[-2] * shape[-1], 1, shape[-2])
        return like.new_empty_strided(shape, strides[-len(shape) :])


class CuPy(NumPy):
    """It works on the current card, and not on that of the array."""

    module_name = "cupy"

    def converted(self, array: Any, dtype: str) -> Any:
        with OnCard(array.device.id):
            return super().converted(array, dtype)

    def copied(self, array: Any) -> Any:
        with OnCard(array.device.id):
            return array.copy()

    def on_host(self, array: Any) -> Any:
        return array.get()

    def assign(self, to: Any, values: Any) -> None:
        with OnCard(to.device.id):
            self.module.copyto(to, values, "unsafe")

    def card(self, array: Any) -> int | None:
        return int(array.device.id)

    def placement(self, array: Any) -> tuple[int, tuple[int, ...]]:
        return array.data.ptr, array.strides

    def beside(self, like: Any, values: Any) -> Any:
        with OnCard(like.device.id):
            return super().beside(like, values)

    def filled(self, like: Any, shape: Sequence[int], value: complex = 0) -> Any:
        with OnCard(like.device.id):
            return super().filled(like, shape, value)

    def as_float(self, array: Any) -> Any:
        with OnCard(array.device.id):
            return array.astype(float)

    def stream(self, array: Any) -> int:
        return self.stream_on(array.device.id)

    @staticmethod
    def stream_on(card: int) -> int:
        with OnCard(card):
            return int(sys.modules["cupy"].cuda.get_current_stream().ptr)

    def buffer(self, name: str, array: Any) -> Buffer:
        card = array.device.id
        with OnCard(card):
            # -1 asks for no ordering, which the call sees to.
            return Buffer(array.__dlpack__(stream=-1), False, card)

    def why_unwritable(self, array: Any) -> str | None:
        return None

    def empty_like(self, array: Any, dtype: str | None = None) -> Any:
        with OnCard(array.device.id):
            return sys.modules["cupy"].empty_like(array, dtype)

    def empty(self, like: Any, shape: Sequence[int], dtype: str | None = None) -> Any:
        with OnCard(like.device.id):
            return sys.modules["cupy"].empty(shape, dtype or like.dtype)


class Jax(NumPy):
    """Its arrays cannot be written, so results are made in our memory and handed over."""

    has_streams = False
    module_name = "jax.numpy"

    def check_untransformed(self, name: str, array: Any) -> None:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise Transformed("jax", name, "is being traced by JAX")

    def converted(self, array: Any, dtype: str) -> Any:
        """Unless JAX is set to have numbers of 64 bits, those of 32 stand for them."""
        return array.astype(sys.modules["jax"].dtypes.canonicalize_dtype(dtype))

    def has_doubles(self) -> bool:
        return bool(sys.modules["jax"].config.jax_enable_x64)

    def on_host(self, array: Any) -> Any:
        return None if isinstance(array, sys.modules["jax"].core.Tracer) else np.asarray(array)

    def filled(self, like: Any, shape: Sequence[int], value: complex = 0) -> Any:
        return self.module.full_like(like, value, shape=shape)

    def buffer(self, name: str, array: Any) -> Buffer:
        self.check_untransformed(name, array)
        array.block_until_ready()
        return Buffer(array.__dlpack__(), False, None)

    def why_unwritable(self, array: Any) -> str | None:
        return "is a JAX array, which is immutable"

    @staticmethod
    def adopt(buffer: Buffer) -> Any:
        """By default JAX would round numbers of 64 bits to 32 as it takes them."""
        jax = sys.modules["jax"]
        # JAX 0.8 moved this function.
        with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True):
            return buffer.to_jax()


class Xla(NumPy):
    """For the arrays that a compiled JAX function lends to one of our operations."""

    def stream(self, array: Any) -> int:
        return int(array.stream)

    def buffer(self, name: str, array: Any) -> Buffer:
        element = ELEMENTS[array.dtype]
        return Buffer.at(array.address, array.shape, element.dlpack_code, element.bytes, array.card)

    def why_unwritable(self, array: Any) -> str | None:
        return None

    def empty_like(self, array: Any, dtype: str | None = None) -> Any:
        return array.next_result(array.shape, dtype)

    def empty(self, like: Any, shape: Sequence[int], dtype: str | None = None) -> Any:
        return like.next_result(shape, dtype)


_FRAMEWORKS = [
    ("numpy", "ndarray", NumPy()),
    ("torch", "Tensor", PyTorch()),
    ("cupy", "ndarray", CuPy()),
    ("jax", "Array", _JAX := Jax()),
    ("jax.core", "Tracer", _JAX),
    ("bkma._transforms.xla", "Lent", Xla()),
]
_BY_TYPE: dict[type, NumPy] = {}


def framework_of(array: object) -> NumPy | None:
    if known := _BY_TYPE.get(type(array)):
        return known
    for module, array_type, framework in _FRAMEWORKS:
        if isinstance(array, getattr(sys.modules.get(module), array_type, ())):
            return _BY_TYPE.setdefault(type(array), framework)
    return None
