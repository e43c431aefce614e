"""Finds the operation for a call of a built-in operator."""

from typing import Any

from . import Transformed
from .calling import lines_for
from .convolutions import Conv1d, Convolve1d, Correlate1d, Resample
from .interpolations import Shift, SplineFilter1d
from .recurrences import Cumsum, LinearRecurrence, Sosfilt
from .solves import SolveBanded, SolveTridiagonal
from .splines import Interpolate, InterpolateTransposed

KINDS = {
    kind.function.__name__: kind
    for kind in (
        *(Conv1d, Convolve1d, Correlate1d, Resample, Shift, SplineFilter1d),
        *(Cumsum, LinearRecurrence, Sosfilt, SolveBanded, SolveTridiagonal),
        *(Interpolate, InterpolateTransposed),
    )
}


def call_built_in(found: Transformed, name: str, given: dict[str, Any]) -> Any:
    kind = KINDS[name]
    return kind.call(found, lines_for(found, kind.lines, given.pop(kind.lines)), given)
