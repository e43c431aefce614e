"""Filters forward and then backward."""

import functools
import math
from typing import Any, Literal

import numpy as np

from . import cpp
from ._arguments import integer, one_of
from ._cascades import examined, has_many_parts
from ._chain import chain
from ._converting_steps import is_worth_compiling
from ._elements import is_inexact
from ._jit.pending import checked_axis
from ._native import leaves, refilled
from ._patterns import reduce, sweep
from ._recurrences import sosfilt, sosfilt_backward
from ._results import (
    Result,
    is_transformed,
    lines_and_dtype,
    lines_in,
    readable,
    working_dtype,
)
from ._signal import promoted
from ._transforms import outside_graph
from ._transforms.arrays import (
    along,
    brought_to,
    cut,
    flipped,
    framework,
    on_host,
    vector_along,
    with_length,
    with_rank,
)

# Point k beyond an end is p * x[end] + q * x[k points inside that end]. These are p and q.
_PADDINGS = {"odd": (2, -1), "even": (0, 1), "constant": (1, 0), None: (1, 0)}
# Both directions of a filter share a trip up to this size. Each delay is an operand of its sweep.
_MOST_FUSED_SECTIONS = 8
_LONGEST_FUSED_PADDING = 256

# Finds the delays that the forward and the backward sweep start with. Each is a weighted sum of a
# line's first and last `edge + 1` points, from which the paddings are made, and of `late`. That
# has the forward filter's delays just before the line's last point, if it starts from zeros.
_ENDS = """
struct ends {
  template <class Stored>
  BKMA_FN void operator()(auto& team, span<element> delays, span<const Stored> x,
                          span<const double> factors, index edge, auto... late) const {
    team.once([&] {
      double sums[DELAYS] = {};
      const double* next = &factors[0];
      auto add = [&](double value) {
        BKMA_UNROLL
        for (int k = 0; k < DELAYS; ++k) sums[k] += next[k] * value;
        next += DELAYS;
      };
      for (index i = 0; i <= edge; ++i) add(convert<double>(x[i]));
      for (index i = 0; i <= edge; ++i) add(convert<double>(x[x.size() - 1 - i]));
      (add(late), ...);
      BKMA_UNROLL
      for (int k = 0; k < DELAYS; ++k) delays[k] = static_cast<element>(sums[k]);
    });
  }
};
"""


@outside_graph
def sosfiltfilt(
    sos: Any,
    x: Any,
    axis: int = -1,
    padtype: Literal["odd", "even", "constant"] | None = "odd",
    padlen: int | None = None,
    *,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """Filters forward and then backward, for no delay, as scipy.signal.sosfiltfilt does.

    >>> bkma.sosfiltfilt([[0.5, 0.5, 0, 1, 0, 0]], np.array([0, 0, 4, 0, 0]), padlen=1)
    array([0., 1., 2., 1., 0.])

    `sos` is as for `sosfilt`, and must be stable. Each line is first extended by `padlen` points at
    both ends, by default about three times the filter's order. `padtype` says how: by turning it
    half a turn about its end ("odd"), by mirroring it ("even"), or by its end value ("constant").

    As in SciPy, the result has the dtype of ``sos * x``. So for float32, give `sos` that dtype too,
    or pass `dtype`. `out` may be `x`.
    """
    x, x_dtype = lines_and_dtype(x)
    axis = checked_axis(axis, x.ndim) - x.ndim
    sos, sos_dtype = lines_and_dtype(sos, "sos")
    sos = with_rank(sos, 2)
    if sos.ndim != 2 or sos.shape[0] == 0 or sos.shape[1] != 6:
        raise ValueError(f"sos has shape {tuple(sos.shape)}, but must have shape (sections, 6)")
    padding = one_of("padtype", padtype, _PADDINGS)
    edge = _checked_padlen(on_host(sos), 0 if padtype is None else padlen, x.shape[axis])
    result = Result(x, promoted(sos_dtype, x_dtype), out, dtype, sos)
    if x.ndim > (most := 6 if "complex" in result.dtype else 7):
        raise ValueError(f"x has {x.ndim} axes, but at most {most} are allowed; merge some")
    if not is_transformed(sos):
        sos = on_host(sos).astype(promoted(sos_dtype, "float64"))
    working = working_dtype(x_dtype, result.dtype)
    if edge <= _LONGEST_FUSED_PADDING and _suits_one_trip(sos, x, axis, working, result):
        room = result.array()
        # A few long lines are swept in segments, one way at a time, which needs them converted.
        converts_first = result.dtype == working and math.prod(x.shape) < 4 * x.shape[axis]
        x = lines_in(x, working, room) if converts_first else readable(x, room)
        return _in_one_trip(sos, x, axis, edge, padding, working, room)
    room = result.room_for(working)
    return result.holding(
        _by_sosfilt(sos, lines_in(x, working, room), axis, edge, padding, result.is_writable, room)
    )


def _suits_one_trip(sos: Any, x: Any, axis: int, working: str, result: Result) -> bool:
    return (
        is_worth_compiling(x)
        and len(sos) <= _MOST_FUSED_SECTIONS
        and "complex" not in working
        and is_inexact(result.dtype)
        and result.room_for(result.dtype) is not None
        and has_many_parts(x, axis, examined(sos).fades[working])
    )


def _in_one_trip(
    sos: Any, x: Any, axis: int, edge: int, padding: Any, working: str, out: Any
) -> Any:
    """Two sweeps that fade. Two small calls first find the delays that each must start with."""
    cascade, n = examined(sos), x.shape[axis]
    count, fade, rows = len(sos), cascade.fades[working], cascade.rows.tolist()
    assert fade is not None
    arithmetic = working if cascade.suits_float32 else "float64"

    def step(before: Any, value: Any) -> tuple[Any, Any]:
        """The transposed direct form II, as in `sosfilt`."""
        value, after = value.astype(arithmetic), []
        for (b0, b1, b2, _, a1, a2), (first, second) in zip(rows, before, strict=True):
            y = b0 * value + first
            after.append((b1 * value + second - a1 * y, b2 * value - a2 * y))
            value = y
        return tuple(after), value.astype(working)

    rest = ((0.0, 0.0),) * count
    remembered = cut(x, axis, max(n - 1 - fade, 0), n - 1)
    late = reduce(lambda *each: step(*each)[0], rest, remembered, axis=axis, combine=False)
    factors = _factors_of_ends(cascade.rows.tobytes(), edge, padding, n if n <= fade else None)
    delays = framework(x).empty(x, with_length(x.shape, axis, 4 * count), arithmetic)
    cpp.for_each(
        _ends_operator(count),
        delays,
        *map(cpp.whole_line, (x, with_rank(vector_along(axis, factors), x.ndim))),
        *map(cpp.per_line, (edge, *leaves(late))),
        axis=axis,
        out=delays,
    )

    def one_way(lines: Any, reverse: bool) -> Any:
        own = [delays[along(axis, 2 * count * reverse + k)] for k in range(2 * count)]
        init = refilled(rest, own)
        return sweep(step, init, lines, axis=axis, reverse=reverse, combine=False, fades=fade)

    return chain(lambda lines: one_way(one_way(lines, False), True), x, working=working, out=out)


@functools.cache
def _ends_operator(count: int) -> cpp.Operator:
    return cpp.Operator(_ENDS.replace("DELAYS", str(4 * count)), "ends")


@functools.lru_cache(maxsize=64)
def _factors_of_ends(rows: bytes, edge: int, padding: Any, length: int | None) -> Any:
    """What `_ENDS` multiplies its values by, found by filtering each of them alone.

    `length` is None if the end of a line has forgotten its start.
    """
    sos = np.frombuffer(rows).reshape(-1, 6)
    alone = np.eye(2 * (edge + 1) + 2 * len(sos))
    first, last, late = np.split(alone, [edge + 1, 2 * (edge + 1)], axis=1)
    steady = _steady_states(sos).reshape(-1, 1, 2)
    head, tail = (padding[0] * each[:, :1] + padding[1] * each for each in (first, last))
    _, forward = sosfilt(sos, head[:, :0:-1].copy(), zi=steady * head[:, -1:])
    at_end = late.reshape(len(alone), -1, 2).swapaxes(0, 1)
    if length is not None:
        at_end = at_end + sosfilt(sos, np.zeros((len(alone), length - 1)), zi=forward)[1]
    y, _ = sosfilt(sos, tail, zi=at_end)
    _, backward = sosfilt(sos, y[:, :0:-1].copy(), zi=steady * y[:, -1:])
    return np.concatenate([forward, backward]).swapaxes(0, 1).ravel()


def _by_sosfilt(
    sos: Any, x: Any, axis: int, edge: int, padding: Any, is_writable: bool, room: Any
) -> Any:
    """This takes any filter on any lines, needs no compiler, and has gradients."""
    steady = brought_to(x, "sos", _steady_states(sos))
    steady = steady.reshape(len(sos), *with_length([1] * x.ndim, axis, 2))
    n = x.shape[axis]

    def backward(lines: Any, zi: Any, out: Any = None) -> Any:
        if is_writable:
            return sosfilt_backward(sos, lines, axis, zi, out=out)
        y, zf = sosfilt(sos, flipped(lines, axis), axis, zi)
        return flipped(y, axis), zf

    def beyond(end: int, first: int) -> Any:
        mirrored = flipped(cut(x, axis, first, first + edge), axis)
        return padding[0] * cut(x, axis, end, end + 1) + padding[1] * mirrored

    if edge == 0:
        y, _ = sosfilt(sos, x, axis, steady * cut(x, axis, 0, 1), out=room)
        return backward(y, steady * cut(y, axis, n - 1, n), y)[0]
    head, tail = beyond(0, 1), beyond(n - 1, n - 1 - edge)
    _, states = sosfilt(sos, head, axis, steady * cut(head, axis, 0, 1))
    y, states = sosfilt(sos, x, axis, states, out=room)
    tail, _ = sosfilt(sos, tail, axis, states)
    _, states = backward(tail, steady * cut(tail, axis, edge - 1, edge))
    return backward(y, states, y)[0]


def _checked_padlen(sos: Any, padlen: Any, length: int) -> int:
    """`sos` is None if a framework is tracing it, and its values cannot be seen."""
    usual = None if sos is None else _usual_padlen(tuple(map(tuple, sos.tolist())))
    if padlen is None and usual is None:
        raise TypeError("sos is being traced, so its order cannot be seen; give padlen")
    padlen = integer("padlen", usual if padlen is None else padlen)
    if not 0 <= padlen < length:
        raise ValueError(
            f"padlen is {padlen}, but must be 0 or more, and less than the {length} points that x "
            "has on the axis"
        )
    return int(padlen)


@functools.lru_cache(maxsize=64)
def _usual_padlen(rows: tuple[tuple[complex, ...], ...]) -> int:
    """This also checks the sections, once for each filter."""
    sos = np.array(rows)
    if (sos[:, 3] != 1).any():
        raise ValueError("sos[:, 3] must be all ones; divide each row by that entry")
    if not np.isfinite(sos).all():
        raise ValueError("sos has a NaN or an infinity")
    for k, row in enumerate(sos):
        if (size := abs(np.roots(row[3:])).max(initial=0)) >= 1:
            raise ValueError(f"sos is not stable: section {k} has a pole of size {size:.6g}")
    return int(3 * (2 * len(sos) + 1 - min((sos[:, 2] == 0).sum(), (sos[:, 5] == 0).sum())))


def _steady_states(sos: Any) -> Any:
    """Those that a line of ones leaves in each section."""
    level, states = 1, []
    for b0, b1, b2, _, a1, a2 in sos:
        gain = (b0 + b1 + b2) / (1 + a1 + a2)
        states += [(gain - b0) * level, (b2 - a2 * gain) * level]
        level = level * gain
    return framework(sos).module.stack(states)
