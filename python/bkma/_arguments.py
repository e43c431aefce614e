"""Checks on the arguments that are not arrays. Each error names its argument."""

import operator
from collections.abc import Mapping
from typing import Any, TypeVar

from ._native import Mode

Array = TypeVar("Array")
_Choice = TypeVar("_Choice")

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


def integer(name: str, value: Any) -> int:
    try:
        whole = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None
    if abs(whole) >= 2**31:
        raise ValueError(f"{name} is {whole}, which is 2^31 or more in size")
    return whole


def real(name: str, value: Any) -> float:
    if (
        not hasattr(value, "__float__")
        or isinstance(value, complex)
        or getattr(value, "ndim", 0) != 0
    ):
        raise TypeError(f"{name} is {value!r}, but must be a real number")
    return float(value)
