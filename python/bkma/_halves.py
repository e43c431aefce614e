"""Lets the operators that have kernels only for 32 and 64 bits take FP16 and BF16."""

from collections.abc import Callable
from typing import Any

from ._patterns import map as map_lines
from ._transforms.arrays import converted, dtype_of


def through_float32(operator: Callable[..., Any], given: dict[str, Any], lines: str) -> Any:
    """Calls the operator on a copy of its lines in float32, and rounds the result once."""
    x, out = given[lines], given.pop("out", None)
    wide = operator(**given | {lines: converted(x, "float32")})
    if out is None:
        return converted(wide, dtype_of(x))
    return map_lines(lambda result: result[0], wide, out=out)
