"""The pattern for sliding windows whose values combine in any grouping."""

from collections.abc import Callable
from typing import Any

from ._arguments import NdimageMode, integer
from ._call import as_array
from ._jit.pending import Pending, checked_axis
from ._jit.running import boundary, submit
from ._jit.step import Step
from ._jit.values import new_tape
from ._native import have_one_form, leaves, refilled
from ._patterns import map as map_lines
from ._results import checked_working, is_transformed
from ._transforms import in_graph, is_compiling
from ._transforms.arrays import converted, cut, dtype_of, padded

# Up to here, float32 can count a window's values.
WIDEST_WINDOW = 2**24


def reduce_windows(
    combine: Callable[[Any, Any], Any],
    init: Any,
    x: Any,
    width: int,
    *,
    summarise: Callable[[Any], Any] = lambda value: value,
    finish: Callable[[Any], Any] = lambda summary: summary,
    offset: int | None = None,
    axis: int = -1,
    mode: NdimageMode = "reflect",
    cval: complex = 0.0,
    working: Any = None,
    out: Any = None,
) -> Any:
    """Sets point i to the `width` values from ``i + offset`` on, combined.

    >>> bkma.reduce_windows(np.maximum, -np.inf, np.array([1.0, 5, 2, 0, 3]), 3)
    array([5., 5., 5., 3., 3.])

    ``summarise(value)`` gives a point's summary, which is a number or a tuple of numbers.
    ``combine(first, second)`` gives that of two neighbouring stretches. It must be associative,
    and `init` must be the summary that it ignores. ``finish(summary)`` gives the window's result.
    All three are traced, as the function of `map` is. Neighbouring windows share their work.

    `offset` is ``-(width // 2)`` unless given. `mode` and `cval` are as for `map`. With `working`,
    the values of x are converted to that dtype as they are loaded, and the result has it too. `out`
    may then have any dtype; integers are rounded to the nearest that it holds. `out` may be `x`.
    """
    if is_compiling(x):
        options = {"offset": offset, "axis": axis, "mode": mode, "cval": cval, "working": working}
        functions = {"summarise": summarise, "finish": finish}
        return in_graph(reduce_windows, combine, init, x, width, out=out, **functions, **options)
    offset, width = checked_window(offset, width)
    if working is not None:
        if type(x) is Pending:
            raise TypeError("a step of a chain takes no working; give it to bkma.chain")
        working = checked_working(working, x, out)
    tape = new_tape()
    lead = x.place if type(x) is Pending else 0
    if type(x) is Pending:
        x.chain.check_latest(x)
    summary = summarise(tape.leaf("field", lead))
    both = combine(tape.like("first", init), tape.like("second", init))
    if not (have_one_form(summary, init) and have_one_form(both, init)):
        raise TypeError("summarise and combine must give as many values as init has, nested alike")
    result = finish(tape.like("first", init))
    if isinstance(result, tuple) or result is None:
        raise TypeError("a window's result is one value; give a finish that makes it from a tuple")
    if is_transformed(x):
        x = converted(x, working) if working else x
        axis = checked_axis(axis, x.ndim) - x.ndim
        summaries = _by_doubling(combine, summarise, x, width, offset, axis, mode, cval)
        found = _mapped(lambda parts: finish(refilled(init, parts)), summaries)
        found = converted(found, working) if working else found
        return found if out is None else map_lines(lambda each: each[0], found, out=out)
    lines = [tape.lines_of(each) for each in (init, summary, both, result)]
    code = ("windows", tape.text, lead, *lines, working is not None)
    step = Step(code, (mode, cval), (), tape.numbers, window=(offset, width), working=working)
    return submit(step, x, out, axis, 1, 0)[0]


def checked_window(offset: Any, width: Any) -> tuple[int, int]:
    """With no offset, the window is centred."""
    width = checked_width("width", width)
    offset = -(width // 2) if offset is None else integer("offset", offset)
    if abs(offset) > WIDEST_WINDOW:
        raise ValueError(f"offset is {offset}, but may be at most 2^24 in size")
    return offset, width


def checked_width(name: str, width: Any) -> int:
    width = integer(name, width)
    if not 1 <= width <= WIDEST_WINDOW:
        raise ValueError(f"{name} is {width}, but must be from 1 to 2^24")
    return int(width)


def _mapped(function: Callable[[list[Any]], Any], arrays: list[Any]) -> Any:
    """The function of each point's values in these arrays."""
    return map_lines(lambda windows: function([each[0] for each in windows]), tuple(arrays))


def _by_doubling(
    combine: Callable[[Any, Any], Any],
    summarise: Callable[[Any], Any],
    x: Any,
    width: int,
    offset: int,
    axis: int,
    mode: Any,
    cval: Any,
) -> list[Any]:
    """The windows' summaries by maps, which have gradients: those of 2 points, of 4, and so on."""
    n = as_array("x", x)[0].shape[axis]
    before, after = max(-offset, 0), max(offset + width - 1, 0)
    outside, value = boundary(mode, cval)
    x = padded(x, axis, before * (n > 0), after * (n > 0), outside, value)
    first_summaries = _mapped(lambda values: summarise(values[0]), [x])
    spans = leaves(first_summaries)

    def joined(first: list[Any], second: list[Any]) -> list[Any]:
        def of_point(values: list[Any]) -> tuple[Any, ...]:
            pair = (refilled(first_summaries, values, k) for k in (0, len(first)))
            found = leaves(combine(*pair))
            return tuple(
                each.astype(dtype_of(like)) for each, like in zip(found, first, strict=True)
            )

        return list(_mapped(of_point, first + second))

    def part(first: int, count: int) -> list[Any]:
        return [cut(each, axis, first, first + count) for each in spans]

    windows: list[Any] = []
    start = offset + before
    for bit in range(width.bit_length() * (n > 0)):
        if bit > 0:
            half = 1 << (bit - 1)
            count = spans[0].shape[axis] - half
            spans = joined(part(0, count), part(half, count))
        if width >> bit & 1:
            windows = joined(windows, part(start, n)) if windows else part(start, n)
            start += 1 << bit
    return windows or spans
