"""How the values of a call's lines are stored: in the arrays, and on chip between its steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._elements import ELEMENTS, complex_of, computed_as, is_inexact, packed, part_of

_MOST_CARRIER_BYTES = 64
_KIND_ORDER = {"b": 0, "u": 1, "i": 2, "f": 3, "c": 4}


def result_dtype(computed: str, x_dtype: str) -> str:
    """As with the built-in operators, floating-point results keep the precision of x."""
    if not (is_inexact(computed) and is_inexact(x_dtype)):
        return computed
    return complex_of(x_dtype) if ELEMENTS[computed].kind == "c" else part_of(x_dtype)


def check_out_dtype(computed: str, out_dtype: str) -> None:
    """NumPy's rule for the `out` of a ufunc."""
    if _KIND_ORDER[ELEMENTS[computed].kind] > _KIND_ORDER[ELEMENTS[out_dtype].kind]:
        raise TypeError(
            f"the result has dtype {computed}, but out has dtype {out_dtype}; convert it in the "
            "function, with astype"
        )


@dataclass(frozen=True)
class WorkingType:
    """The C++ type of a point on chip. Its fields are one value, or the values of a tuple.

    It is the arrays' own type if each step gives one value of that dtype. Otherwise it is a
    `carrier`, whose bytes hold the fields of one step after the other.
    """

    cpp: str
    size: int
    is_carrier: bool

    @staticmethod
    def holding(stages: Sequence[Sequence[str]]) -> "WorkingType":
        """`stages` has the dtypes of the fields before the first step, and after each."""
        if len(stages[0]) == 1 and all(list(each) == list(stages[0]) for each in stages):
            element = ELEMENTS[stages[0][0]]
            return WorkingType(element.cpp, element.bytes, False)
        word = max(_bytes_of(part_of(dtype)) for fields in stages for dtype in fields)
        needed = max(word, *(_places(fields)[-1] for fields in stages))
        if needed > _MOST_CARRIER_BYTES:
            raise ValueError(
                f"a step of the chain gives {needed} bytes for each point, but at most "
                f"{_MOST_CARRIER_BYTES} can stay on chip; call the steps one by one"
            )
        size = 1 << (needed - 1).bit_length()
        return WorkingType(f"carrier<std::uint{8 * word}_t, {size // word}>", size, True)

    def take(self, point: str, fields: Sequence[str], k: int) -> str:
        """The C++ for a field of a point, in the type that it is computed in."""
        cpp = ELEMENTS[computed_as(fields[k])].cpp
        if self.is_carrier:
            return f"{point}.template take<{cpp}, {_places(fields)[k]}>()"
        return point if cpp == self.cpp else f"static_cast<{cpp}>({point})"

    def give(self, values: Sequence[str], fields: Sequence[str]) -> list[str]:
        """The C++ statements that return a point with these fields."""
        if not self.is_carrier:
            is_half = fields[0] != computed_as(fields[0])
            return [f"return {self.cpp}({values[0]});" if is_half else f"return {values[0]};"]
        puts = [
            f"result.put<{at}, {ELEMENTS[computed_as(dtype)].cpp}>({value});"
            for at, dtype, value in zip(_places(fields), fields, values, strict=False)
        ]
        return [f"{self.cpp} result{{}};", *puts, "return result;"]

    def filled(self, name: str, number: Any, fields: Sequence[str]) -> bytes:
        """The bytes of a point whose fields all have this value."""
        point = b""
        for at, dtype in zip(_places(fields), fields, strict=False):
            stored = computed_as(dtype) if self.is_carrier else dtype
            point = point.ljust(at, b"\0") + packed(name, number, stored)
        return point.ljust(self.size, b"\0")


def _bytes_of(dtype: str) -> int:
    return ELEMENTS[computed_as(dtype)].bytes


def _places(fields: Sequence[str]) -> list[int]:
    """Where each field starts in a carrier, and then where the last one ends."""
    places = [0]
    for dtype in fields:
        places[-1] += -places[-1] % _bytes_of(part_of(dtype))
        places.append(places[-1] + _bytes_of(dtype))
    return places
