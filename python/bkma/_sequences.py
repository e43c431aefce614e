"""What sequence models need: a state that passes from call to call, and packed sequences.

These are written with the other operators, and so have their gradients.
"""

from typing import Any

import numpy as np

from ._arguments import check_broadcasts
from ._call import ALL_FLOATS, Call, as_array
from ._convolution import conv1d, correlate1d, geometry_of
from ._elements import ELEMENTS, computed_as
from ._frameworks import NumPy, framework_of
from ._jit.pending import checked_axis
from ._patterns import sweep
from ._transforms.arrays import (
    brought_to,
    converted,
    cut,
    dtype_of,
    framework,
    joined,
    moved,
    padded,
    stacked,
    with_length,
    with_rank,
)
from ._transforms.causal import MOST_TAPS, PackedConvolution


def recurrence(
    a: Any,
    x: Any,
    axis: int,
    reverse: bool,
    initial: Any,
    return_final: bool,
    seq_idx: Any,
    out: Any,
) -> Any:
    x = _lines(x, (*ALL_FLOATS, "complex128", "complex64"), a, initial, seq_idx)
    axis = checked_axis(axis, x.ndim)
    for name, given, shape, what in (
        ("a", a, x.shape, "x"),
        ("initial", initial, x.shape[:axis] + x.shape[axis + 1 :], "the lines"),
    ):
        if given is not None:
            check_broadcasts(name, as_array(name, given)[0].shape, shape, what)
    starts = [] if seq_idx is None else [_starts(seq_idx, x, axis, reverse)]

    def step(h: Any, x: Any, a: Any, *starts: Any) -> tuple[Any, Any]:
        # Choosing, unlike a factor of 0, keeps an infinity out of the next sequence.
        h = a * (np.where(starts[0], 0, h) if starts else h) + x
        return h, h

    options: dict[str, Any] = {"axis": axis, "reverse": reverse, "return_final": return_final}
    return sweep(step, 0.0 if initial is None else initial, x, a, *starts, out=out, **options)


def causal_convolution(
    x: Any,
    weight: Any,
    bias: Any,
    initial: Any,
    return_final: bool,
    seq_idx: Any,
    out: Any,
    **layer: Any,
) -> Any:
    x = _lines(x, ALL_FLOATS, weight, bias, initial, seq_idx)
    if x.ndim not in (2, 3):
        raise ValueError(f"x has {x.ndim} axes, but must have shape ([batch,] channels, length)")
    of_weight = as_array("weight", weight)[0].shape
    stride, _, span, _, _ = geometry_of(of_weight, layer["stride"], 0, layer["dilation"])
    n, known = x.shape[-1], 0
    if return_final and stride > 1 and n % stride != 0:
        raise ValueError(
            f"x has {n} points, but with return_final must have a multiple of the stride, {stride}"
        )
    if initial is not None:
        initial, known = brought_to(x, "initial", initial), span
        shape = with_length(x.shape, -1, span)
        if tuple(initial.shape[-1:]) != (span,):
            raise ValueError(
                f"initial has shape {tuple(initial.shape)}, but must have shape {shape}"
            )
        check_broadcasts("initial", initial.shape, shape, "the points before x")
        before = framework(x).module.broadcast_to(converted(initial, dtype_of(x)), shape)
        x = joined([before, x], -1)
    ages = None
    if seq_idx is not None:
        starts = _starts(seq_idx, cut(x, -1, known, known + n), x.ndim - 1, False)
        ages = _ages(padded(starts, -1, known, 0), span)
    final = _last_points(x, ages, span) if return_final else None
    if n == 0:
        # A convolution needs one result at least.
        y = conv1d(padded(x, -1, 0, 1), weight, bias, padding=(span - known, 0), **layer)[..., :0]
    elif ages is not None:
        y = _packed(x, ages, weight, bias, known, out, layer)
    else:
        y = conv1d(x, weight, bias, padding=(span - known, 0), out=out, **layer)
    return (y, final) if return_final else y


def _lines(x: Any, dtypes: tuple[str, ...], *others: Any) -> Any:
    if isinstance(x, Call):
        raise TypeError("in a chain, a built-in operator takes no initial, return_final or seq_idx")
    x, own = as_array("x", x)
    if own.dtype(x) not in dtypes:
        # This says how to convert it.
        Call(x, None, dtypes)
    for other in filter(None, map(framework_of, others)):
        if type(own) is NumPy and other.module_name == "jax.numpy":
            return other.module.asarray(x)
    return x


def _sequences(seq_idx: Any, x: Any, axis: int) -> Any:
    """With as many axes as x."""
    given, _ = as_array("seq_idx", seq_idx)
    if dtype_of(given) not in ELEMENTS or ELEMENTS[dtype_of(given)].kind not in "iu":
        raise TypeError(f"seq_idx has dtype {dtype_of(given)}, but must hold integers")
    aligned = given
    if 0 < given.ndim < x.ndim:
        aligned = given.reshape(*given.shape[:-1], *[1] * (x.ndim - given.ndim), given.shape[-1])
        aligned = moved(aligned, -1, axis)
    pairs = zip(aligned.shape, x.shape, strict=False)
    if (
        aligned.ndim != x.ndim
        or aligned.shape[axis] != x.shape[axis]
        or any(own not in (1, full) for own, full in pairs)
    ):
        raise ValueError(
            f"seq_idx has shape {tuple(given.shape)}, but x has shape {tuple(x.shape)}; give it "
            "the axes of x with 1 where it repeats, or else fewer axes with the length last"
        )
    return aligned


def _starts(seq_idx: Any, x: Any, axis: int, reverse: bool) -> Any:
    """Whether each point is the first of a sequence that follows another."""
    sequences = _sequences(seq_idx, x, axis)
    axis -= x.ndim
    n = sequences.shape[axis]
    changes = cut(sequences, axis, 1, n) != cut(sequences, axis, 0, max(n - 1, 0))
    first = min(n, 1)
    starts = padded(changes, axis, first * (not reverse), first * bool(reverse))
    return brought_to(x, "seq_idx", starts)


def _ages(starts: Any, span: int) -> Any:
    """The first sequence goes on from what came before it, and so starts at the age of `span`."""
    return sweep(lambda age, start: (np.where(start, 0, age + 1),) * 2, np.int32(span), starts)


def _last_points(x: Any, ages: Any, span: int) -> Any:
    """A new array, since `out` may be x."""
    n = x.shape[-1]
    last = padded(cut(x, -1, max(n - span, 0), n), -1, max(span - n, 0), 0)
    if ages is None or n == 0:
        return last * 1
    distances = framework(x).beside(x, np.arange(span)[::-1])
    return framework(x).module.where(distances <= ages[..., -1:], last, 0)


def _packed(
    x: Any, ages: Any, weight: Any, bias: Any, known: int, out: Any, layer: dict[str, Any]
) -> Any:
    """The first `known` points of x are the ones before it, and have no results."""
    # This checks the layer.
    conv1d(cut(x, -1, 0, 1), weight, bias, padding="causal", **layer)
    weight, n = brought_to(x, "weight", weight), x.shape[-1]
    outputs, inputs, taps = map(int, weight.shape)
    stride, dilation, span, _, _ = geometry_of(weight.shape, layer["stride"], 0, layer["dilation"])
    if (outputs, inputs, stride, dilation) == (x.shape[-2], 1, 1, 1) and taps <= MOST_TAPS:
        terms = [weight[..., k] for k in range(taps)]
        terms += [] if bias is None else [brought_to(x, "bias", bias)[:, None]]
        terms = [with_rank(converted(each, computed_as(dtype_of(x))), x.ndim) for each in terms]
        operation = PackedConvolution.made(taps=taps, activation=layer["activation"])
        y = cut(operation(x, ages, *terms)[0], -1, known, n)
        # A filter with one weight of 1 is a copy that checks `out`.
        return y if out is None else correlate1d(y, [1], out=out)
    # Each tap's inputs become channels of their own.
    longer, where = padded(x, -1, span, 0), framework(x).module.where
    columns = [
        where(cut(ages, -1, known, n) >= span - k, cut(longer, -1, known + k, n + k), 0)
        for k in range(0, span + 1, dilation)
    ]
    wide = stacked(columns, -2).reshape(*x.shape[:-2], x.shape[-2] * taps, n - known)
    return conv1d(wide, weight.reshape(outputs, inputs * taps, 1), bias, out=out, **layer)
