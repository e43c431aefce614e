"""Checks on the arguments that are not arrays. Each error names its argument."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar

import numpy as np

from ._native import Mode
from ._tensors import check_listed_tensors

Array = TypeVar("Array")
_Choice = TypeVar("_Choice")

ShiftMode = Literal[
    "reflect", "grid-mirror", "constant", "grid-constant", "nearest", "mirror", "grid-wrap"
]
NdimageMode = Literal[ShiftMode, "wrap"]
NDIMAGE_MODES = {
    "reflect": Mode.reflect,
    "grid-mirror": Mode.reflect,
    "constant": Mode.constant,
    "grid-constant": Mode.constant,
    "nearest": Mode.nearest,
    "mirror": Mode.mirror,
    "wrap": Mode.periodic,
    "grid-wrap": Mode.periodic,
}


def one_of(name: str, value: object, choices: Mapping[Any, _Choice]) -> _Choice:
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")
    return choices[value]


def check_broadcasts(name: str, own: Sequence[int], shape: Sequence[int], what: str) -> None:
    pairs = zip(reversed(own), reversed(shape), strict=False)
    if len(own) > len(shape) or any(extent not in (1, full) for extent, full in pairs):
        raise ValueError(
            f"{name} has shape {tuple(own)}, which does not broadcast to the shape "
            f"{tuple(shape)} of {what}"
        )


def integer(name: str, value: Any) -> int:
    try:
        whole = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None
    if abs(whole) >= 2**31:
        # Python refuses to print an integer of thousands of digits.
        shown = whole if abs(whole) < 2**128 else "a very long integer"
        raise ValueError(f"{name} is {shown}, which is 2^31 or more in size")
    return whole


def number(name: str, value: Any) -> complex:
    """An integer keeps all its digits."""
    if isinstance(value, int | np.integer):
        return int(value)
    return complex(value) if isinstance(value, complex | np.complexfloating) else real(name, value)


def real(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if (
        not hasattr(value, "__float__")
        or getattr(value, "ndim", 0) != 0
        or isinstance(value, str | bytes | complex)
        or "complex" in str(getattr(value, "dtype", ""))
    ):
        raise TypeError(f"{name} is {value!r}, but must be a real number")
    check_listed_tensors(name, value)
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float, which ends near 1.8e308") from None
    except (TypeError, ValueError, RuntimeError) as cause:
        raise TypeError(f"{name} cannot be read as a real number: {cause}") from None
