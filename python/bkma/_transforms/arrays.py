"""Small steps on the arrays of any framework, made of that framework's own functions.

So they can be differentiated, batched and compiled. None adds by atomics, whose order would vary.
"""

from collections.abc import Iterator, Sequence
from typing import Any, cast

from .._call import as_array
from .._elements import computed_as
from .._frameworks import NumPy, framework_of
from .._native import Mode


def framework(array: Any) -> NumPy:
    return cast(NumPy, framework_of(array))


def dtype_of(array: Any) -> str:
    return framework(array).dtype(array)


def converted(array: Any, dtype: str) -> Any:
    return array if dtype_of(array) == dtype else framework(array).converted(array, dtype)


def copied(array: Any) -> Any:
    return framework(array).copied(array)


def on_host(array: Any) -> Any:
    """Its values in NumPy, or None if a framework is tracing it and so hides them."""
    return framework(array).on_host(array)


def brought_to(x: Any, name: str, given: Any) -> Any:
    """An argument as an array of the framework and the device of `x`."""
    array, own = as_array(name, given)
    if own.dtype(array) == "object" or own.dtype(array).startswith(("<U", "|S")):
        raise TypeError(f"{name} has dtype {array.dtype}, but must be an array of numbers")
    if type(own) not in (NumPy, type(framework(x))):
        raise TypeError(f"{name} belongs to another framework than x; convert one of them")
    return framework(x).beside(x, array)


def with_rank(array: Any, rank: int) -> Any:
    return array[(None,) * (rank - array.ndim)] if array.ndim < rank else array


def vector_along(axis: int, array: Any) -> Any:
    """Makes a vector broadcast along `axis`, which is negative. Other arrays stay as they are."""
    return array.reshape(len(array), *[1] * (-1 - axis)) if array.ndim == 1 else array


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """An index for a negative axis."""
    return (..., key, *[slice(None)] * (-1 - axis))


def cut(array: Any, axis: int, first: int, end: int) -> Any:
    whole = first == 0 and end == array.shape[axis]
    return array if whole else array[along(axis, slice(first, end))]


def with_length(shape: Sequence[int], axis: int, length: int) -> tuple[int, ...]:
    changed = list(shape)
    changed[axis] = length
    return tuple(changed)


def stretched(array: Any, axis: int, length: int) -> Any:
    """Repeats an array that has one point on the axis."""
    if array.shape[axis] == length:
        return array
    return framework(array).module.broadcast_to(array, with_length(array.shape, axis, length))


def flipped(array: Any, axis: int) -> Any:
    return framework(array).module.flip(array, (axis,))


def moved(array: Any, axis: int, to: int) -> Any:
    """PyTorch has `moveaxis` too, but cannot batch it."""
    module = framework(array).module
    return getattr(module, "movedim", module.moveaxis)(array, axis, to)


def joined(parts: Sequence[Any], axis: int) -> Any:
    return framework(parts[0]).module.concatenate(parts, axis=axis)


def stacked(parts: Sequence[Any], axis: int) -> Any:
    return framework(parts[0]).module.stack(parts, axis)


def summed_to(array: Any, shape: Sequence[int]) -> Any:
    """The adjoint of broadcasting an array of this shape."""
    array = with_rank(array, len(shape))
    full = (1,) * (array.ndim - len(shape)) + tuple(shape)
    if axes := tuple(k for k, extent in enumerate(full) if extent != array.shape[k]):
        wide = getattr(framework(array).module, computed_as(dtype_of(array)))
        array = array.sum(axis=axes, keepdims=True, dtype=wide)
    return array if array.ndim == len(shape) else array.reshape(tuple(shape))


def padded(
    array: Any, axis: int, before: int, after: int, mode: Mode = Mode.constant, cval: complex = 0
) -> Any:
    """Each line with the values that `mode` gives beyond its ends."""
    if before == after == 0:
        return array
    n = array.shape[axis]

    def margin(first: int, end: int) -> Iterator[Any]:
        if mode is Mode.constant:
            yield framework(array).filled(array, with_length(array.shape, axis, end - first), cval)
            return
        for _, count, source, step in _runs(first, end, n, mode):
            run = cut(array, axis, source, source + (count if step else 1))
            yield flipped(run, axis) if step < 0 else stretched(run, axis, count)

    return joined([*margin(-before, 0), array, *margin(n, n + after)], axis)


def folded(array: Any, axis: int, before: int, after: int, mode: Mode) -> Any:
    """The adjoint of `padded`: each margin is added to the points that it came from."""
    n = array.shape[axis] - before - after
    line = cut(array, axis, before, before + n)
    if mode is Mode.constant or before == after == 0:
        return line
    is_immutable = hasattr(line, "at")
    line = line if is_immutable else line.clone()
    for first, count, source, step in *_runs(-before, 0, n, mode), *_runs(n, n + after, n, mode):
        run = cut(array, axis, before + first, before + first + count)
        if step <= 0:
            run = flipped(run, axis) if step else run.sum(axis=axis, keepdims=True)
        place = along(axis, slice(source, source + run.shape[axis]))
        if is_immutable:
            line = line.at[place].add(run)
        else:
            line[place] += run
    return line


def sent_back(parts: Any, axis: int, offset: int, mode: Mode) -> Any:
    """The adjoint of reading `offset` places on: each part goes to the point that was read."""
    margin = abs(offset)
    return folded(padded(parts, axis, margin + offset, margin - offset), axis, margin, margin, mode)


def _runs(first: int, end: int, n: int, mode: Mode) -> Iterator[tuple[int, int, int, int]]:
    """Cuts positions outside a line into runs whose values come from neighbouring points.

    Gives each run's first position, its length, the lowest of those points, and whether they come
    in order (1), in reverse (-1), or are all one (0).
    """
    while first < end:
        if mode is Mode.nearest or n == 1:
            yield first, end - first, 0 if first < 0 else n - 1, 0
            return
        period = n if mode is Mode.periodic else 2 * n - 2 * (mode is Mode.mirror)
        place = first % period
        count = min((n if place < n else period) - place, end - first)
        if place < n:
            yield first, count, place, 1
        else:
            yield first, count, period - place - count + (mode is Mode.mirror), -1
        first += count
