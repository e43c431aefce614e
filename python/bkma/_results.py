"""The array that a function returns: its dtype, and how values of another dtype get there."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from ._call import EXPLAINING, as_array, check_out_shape, check_writable, framework_of_out
from ._elements import ELEMENTS, complex_of, is_inexact, part_of
from ._frameworks import Jax, NumPy, framework_of, spelled
from ._patterns import map as map_lines
from ._plans import Rounding
from ._transforms import Transformed
from ._transforms.arrays import converted, copied, dtype_of, framework

# A sum that should be whole may fall short by its rounding errors, and would then lose 1. So it is
# first multiplied by this, unless it is so large that this would add a good part of 1.
TRUNCATION_GUARD = 1 + 2**-46
LARGEST_GUARDED = 2.0**32
_GUARD_IN_FLOAT32 = 1 + 2**-21


def dtype_named(name: str, given: Any) -> str:
    """NumPy's name for a dtype of any framework."""
    text = spelled(given) if isinstance(given, np.dtype) else str(given).removeprefix("torch.")
    if text not in ELEMENTS:
        try:
            text = np.dtype(given).name
        except (TypeError, ValueError):
            raise TypeError(f"{name} is {given!r}, which is not a dtype") from None
    if text not in ELEMENTS:
        raise TypeError(f"{name} is {text}, but must be a dtype of numbers of up to 64 bits")
    return text


def element_of(name: str, array: Any) -> str:
    """The dtype of an array's numbers, whatever their byte order."""
    dtype = dtype_of(array)
    if dtype not in ELEMENTS and isinstance(array, np.ndarray):
        dtype = array.dtype.name
    if dtype not in ELEMENTS:
        raise TypeError(
            f"{name} has dtype {array.dtype}, but must hold numbers of up to 64 bits; "
            f"convert it with {framework(array).to_float.format(name)}"
        )
    return dtype


def is_direct(array: Any) -> bool:
    """Whether kernels can read and write the array where it lies."""
    if not isinstance(array, np.ndarray):
        return True
    is_whole = not any(step % array.itemsize for step in array.strides)
    return array.dtype.isnative and array.flags.aligned and is_whole


def is_complex(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return any(map(is_complex, given))
    if own := framework_of(given):
        return "complex" in own.dtype(given)
    return isinstance(given, complex) or "complex" in str(getattr(given, "dtype", ""))


def is_transformed(*given: Any) -> bool:
    try:
        for each in given:
            if own := framework_of(each):
                own.check_untransformed("", each)
    except Transformed:
        return True
    return False


def working_dtype(x_dtype: str, result_dtype: str) -> str:
    """One of 32 or 64 bits, which holds the values of x and has the precision of the result."""
    is_single = part_of(result_dtype) in ("float32", "float16", "bfloat16") and (
        ELEMENTS[part_of(x_dtype)].bytes <= (4 if is_inexact(x_dtype) else 2)
    )
    real = "float32" if is_single else "float64"
    return complex_of(real) if ELEMENTS[result_dtype].kind == "c" else real


def checked_working(given: Any, x: Any, out: Any) -> str:
    """The dtype that a call converts its lines to as it loads them, and from as it stores them."""
    working = dtype_named("working", given)
    x_dtype = dtype_of(as_array("x", x)[0])
    if "complex" in x_dtype and x_dtype != working:
        raise TypeError(f"working is {working}, but a complex x must have that dtype")
    if framework_of(out) and "complex" in dtype_of(out) + working and dtype_of(out) != working:
        raise TypeError(
            f"working is {working} and out is {dtype_of(out)}; if one is complex, they must agree"
        )
    # The frameworks' own conversions, which a gradient needs, would round or wrap differently.
    if not is_inexact(working) and (is_inexact(x_dtype) or not np.can_cast(x_dtype, working)):
        raise TypeError(f"working is {working}, which cannot hold all values of {x_dtype}")
    return working


class _AsOutput(NamedTuple):
    """A dtype that was given as SciPy's `output`, which promotes it if the result is complex."""

    dtype: Any


class RealOutput(TypeError, RuntimeError):
    """SciPy raises the second, and bkma the first for a wrong dtype."""


def output_options(out: Any, dtype: Any, output: Any) -> tuple[Any, Any]:
    """scipy.ndimage's `output` is either an array or a dtype."""
    if output is None:
        return out, dtype
    if out is not None or dtype is not None:
        raise TypeError("output stands for out or dtype, so give only one of the three")
    return (output, None) if framework_of(output) else (None, _AsOutput(output))


class Result:
    """`usual` is its dtype unless `out` or `dtype` says otherwise. `others` are coefficients."""

    def __init__(
        self,
        x: Any,
        usual: str,
        out: Any,
        dtype: Any,
        *others: Any,
        rounding: Rounding = "truncated",
    ) -> None:
        self._x, self.out, self._rounding = x, out, rounding
        own = framework(x)
        if isinstance(x, np.ma.MaskedArray):
            raise TypeError("x is a masked array; pass x.filled(...)")
        if isinstance(dtype, _AsOutput):
            dtype = dtype_named("output", dtype.dtype)
            if ELEMENTS[usual].kind == "c" and ELEMENTS[dtype].kind != "c":
                # Programs filter a warning by its words, so these are the ones that SciPy's has.
                warnings.warn("promoting specified output dtype to complex", stacklevel=2)
                dtype = complex_of(working_dtype(dtype, dtype))
        self.dtype = usual if dtype is None else dtype_named("dtype", dtype)
        if out is not None:
            self._take_dtype_of_out(dtype is not None)
        if ELEMENTS[usual].kind == "c" and ELEMENTS[self.dtype].kind != "c":
            raise RealOutput(
                f"the result is complex, but {'dtype is' if out is None else 'out has dtype'} "
                f"{self.dtype}"
            )
        # If not, each step must make a new array, by means that the framework can follow.
        self.is_writable = (
            not isinstance(own, Jax)
            and (out is None or framework_of(out) is own)
            and not is_transformed(x, out, *others)
        )
        # If so, `out` must not be written before the others have been read.
        self.shares_memory = (
            self.is_writable
            and out is not None
            and any(framework_of(each) is own and _may_overlap(out, each) for each in others)
        )

    def check_shape(self, shape: Any) -> None:
        if self.out is not None:
            check_out_shape(self.out.shape, shape)

    def array(self) -> Any:
        """For a result with the shape of x, if it `is_writable`."""
        self.check_shape(self._x.shape)
        if self.out is None:
            self.out = framework(self._x).empty_like(self._x, self.dtype)
        return self.out

    def room_for(self, dtype: str) -> Any:
        """The result's own array if kernels can write values of this dtype there, or else None."""
        self.check_shape(self._x.shape)
        fits = dtype == self.dtype and is_direct(self.out) and not self.shares_memory
        return self.array() if fits and self.is_writable else None

    def holding(self, values: Any) -> Any:
        """Gives the result, once it has these values."""
        if values is self.out:
            return values
        self.check_shape(values.shape)
        values = self.rounded(values)
        if self.out is None:
            return values
        if not self.is_writable:
            return map_lines(lambda result: result[0], values, out=self.out)
        assign(self.out, values)
        return self.out

    def rounded(self, values: Any) -> Any:
        """In the result's dtype. As in SciPy, a truncated integer that is too large wraps round."""
        if is_inexact(self.dtype) or not is_inexact(element_of("x", values)):
            return converted(values, self.dtype)
        own, element = framework(values), ELEMENTS[self.dtype]
        if element.bytes >= 4 and not own.has_doubles():
            raise TypeError(
                f"the result has dtype {self.dtype}, which float32 cannot hold; set "
                "jax_enable_x64, or give a dtype of floating-point numbers"
            )
        module = own.module
        with np.errstate(invalid="ignore"):
            if self._rounding == "rounded" and element.kind != "b":
                limits = np.iinfo(self.dtype)
                highest = float(np.nextafter(limits.max + 1.0, 0))
                values = module.clip(values + module.sign(values) / 2, float(limits.min), highest)
            else:
                guard = TRUNCATION_GUARD if own.has_doubles() else _GUARD_IN_FLOAT32
                values = module.where(abs(values) < LARGEST_GUARDED, values * guard, values)
                values = values if self.dtype == "uint64" else converted(values, "int64")
            return converted(values, self.dtype)

    def _take_dtype_of_out(self, must_agree: bool) -> None:
        own = framework_of_out(self.out)
        check_writable(self.out, own)
        strides = () if is_transformed(self.out) else own.placement(self.out)[1]
        if 0 not in self.out.shape and any(
            n > 1 and step == 0 for n, step in zip(self.out.shape, strides, strict=False)
        ):
            raise ValueError("out has zero or overlapping strides; pass a copy")
        dtype = element_of("out", self.out)
        if must_agree and dtype != self.dtype:
            raise TypeError(f"out has dtype {dtype}, but dtype is {self.dtype}")
        if own is framework(self._x) and own.card(self.out) != own.card(self._x):
            raise ValueError("out is on another device than x; move one to the other's device")
        self.dtype = dtype


def assign(to: Any, values: Any) -> None:
    if not EXPLAINING.get():
        framework(to).assign(to, values)


def lines_in(x: Any, dtype: str, room: Any) -> Any:
    """x as a kernel for this dtype can read it. If that takes a copy, it goes to `room`, or else
    to a new array if that is None."""
    if dtype_of(x) == dtype and is_direct(x):
        return x
    if room is None:
        return np.array(x, dtype) if isinstance(x, np.ndarray) else converted(x, dtype)
    assign(room, apart_from(room, x))
    return room


def readable(x: Any, room: Any) -> Any:
    """For a kernel that converts its lines as it loads them."""
    if is_direct(x):
        return x
    dtype = element_of("x", x)
    is_lossless = room is not None and np.can_cast(dtype, element_of("out", room))
    return lines_in(x, element_of("out", room), room) if is_lossless else lines_in(x, dtype, None)


def apart_from(out: Any, x: Any, may_be_same: bool = True) -> Any:
    """x, or a copy of it if writing one element of `out` might change another of x."""
    own = framework(x)
    is_same = own.placement(x) == own.placement(out) and x.dtype.itemsize == out.dtype.itemsize
    return copied(x) if _may_overlap(out, x) and not (is_same and may_be_same) else x


def _may_overlap(one: Any, other: Any) -> bool:
    (first, end), (other_first, other_end) = (_span(framework(one), each) for each in (one, other))
    return first < other_end and other_first < end


def _span(own: NumPy, array: Any) -> tuple[int, int]:
    address, strides = own.placement(array)
    ends = [(extent - 1) * stride for extent, stride in zip(array.shape, strides, strict=True)]
    lowest, highest = (sum(end(each, 0) for each in ends) for end in (min, max))
    return address + lowest, address + highest + array.dtype.itemsize


def lines_and_dtype(x: Any, name: str = "x") -> tuple[Any, str]:
    array = as_array(name, x)[0]
    return array, element_of(name, array)
