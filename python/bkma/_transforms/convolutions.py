"""The gradients of convolutions."""

from collections.abc import Sequence
from typing import Any

from .._arguments import NDIMAGE_MODES, integer
from .._convolution import PADDING_MODES, Geometry, conv1d, convolve1d, correlate1d, geometry_of
from .._elements import computed_as
from .._jit.values import Nearby
from .._native import Mode
from .._patterns import map as map_lines
from .._patterns import reduce
from .._polyphase import resample_lines
from .._results import is_complex
from . import Transformed
from .arrays import (
    brought_to,
    converted,
    cut,
    dtype_of,
    flipped,
    folded,
    framework,
    padded,
    stacked,
    summed_to,
    with_length,
)
from .built_in import BuiltIn
from .causal import MOST_TAPS, causal_gradients, through_activation
from .operation import Backward, Layout, adapter_for

# One pass makes this many sums, from a window of this many points. More would not fit in registers.
_SUMS_AT_ONCE = 8
_WIDEST_WINDOW = 16


def _tap_sums(g: Any, x: Any, axis: int, offsets: range, mode: Mode, cval: float = 0) -> list[Any]:
    """For each offset k, and each line, the sum of ``g[i] * x[i + k]``."""

    def in_one_pass(g: Any, x: Any, near: range) -> Any:
        return reduce(
            lambda sums, g, x: tuple(each + g * x[k] for each, k in zip(sums, near, strict=True)),
            (0.0,) * len(near),
            g,
            Nearby(x, min(near[0], 0), max(near[-1], 0)),
            axis=axis,
        )

    n = g.shape[axis]
    is_near = max(offsets[-1], 0) - min(offsets[0], 0) < _WIDEST_WINDOW
    if (
        is_near
        and len(offsets) <= _SUMS_AT_ONCE
        and x.shape[axis] == n
        and (mode, cval) == (Mode.constant, 0)
    ):
        return list(in_one_pass(g, x, offsets))
    before = max(-offsets[0], 0)
    x = padded(x, axis, before, max(n + offsets[-1] - x.shape[axis], 0), mode, cval)
    count = min(_SUMS_AT_ONCE, len(offsets), (_WIDEST_WINDOW - 1) // offsets.step + 1)
    near = range(0, count * offsets.step, offsets.step)
    g = padded(g, axis, 0, near[-1])
    sums: list[Any] = []
    while len(sums) < len(offsets):
        # The last pass overlaps the one before, so that all have the same code.
        first = min(len(sums), len(offsets) - count)
        start = before + offsets[first]
        sums[first:] = in_one_pass(g, cut(x, axis, start, start + n + near[-1]), near)
    return sums


class Correlate1d(BuiltIn):
    function = correlate1d
    whole = ("weights",)

    @classmethod
    def call(cls, found: Transformed, x: Any, given: dict[str, Any]) -> Any:
        """Its conjugation is left to the framework, so that the operation is linear in both."""
        if cls is not Correlate1d or not is_complex(given["weights"]):
            return super().call(found, x, given)
        weights = brought_to(x, "weights", given["weights"])
        given["weights"] = flipped(framework(x).conjugated(weights), 0)
        given["origin"] = len(weights) % 2 - 1 - integer("origin", given["origin"])
        return convolve1d(x, **given)

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        (g,), weights, axis, origin = (
            given.cotangents,
            call["weights"],
            call["axis"],
            call["origin"],
        )
        mode, taps = NDIMAGE_MODES[call["mode"]], int(weights.shape[0])
        convolves = isinstance(self, Convolve1d)
        before = (taps - 1) // 2 - origin if convolves else taps // 2 + origin
        found = {}
        if "x" in wanted:
            adjoint = correlate1d if convolves else convolve1d
            margins = (
                (0, 0) if mode in (Mode.periodic, Mode.constant) else (before, taps - 1 - before)
            )
            outside: Any = "wrap" if mode is Mode.periodic else "constant"
            if convolves and is_complex(weights):
                weights = framework(weights).conjugated(weights)
            spread = adjoint(padded(g, axis, *margins), weights, axis, mode=outside, origin=origin)
            found["x"] = folded(spread, axis, margins[0], margins[1], mode)
        if "weights" in wanted:
            cval = call["cval"] if mode is Mode.constant else 0
            sums = _tap_sums(g, call["x"], axis, range(-before, taps - before), mode, cval)
            found["weights"] = summed_to(stacked(sums[::-1] if convolves else sums, -1), (taps,))
        return found


class Convolve1d(Correlate1d):
    function = convolve1d


class Conv1d(BuiltIn):
    function = conv1d
    whole = ("weight", "bias")

    @classmethod
    def call(cls, found: Transformed, x: Any, given: dict[str, Any]) -> Any:
        if x.ndim not in (2, 3):
            raise ValueError(
                f"x has {x.ndim} axes, but must have shape ([batch,] channels, length)"
            )
        return super().call(found, x, given)

    def results(self, layouts: Sequence[Layout]) -> list[Layout]:
        (shape, dtype), (weight, _) = layouts[:2]
        if len(weight) != 3:
            raise ValueError(f"weight has shape {weight}, but must have three axes")
        return [
            Layout((*shape[:-2], weight[0], self._geometry(weight).result_length(shape[-1])), dtype)
        ]

    def kept(self, wanted: Sequence[bool]) -> tuple[bool, bool]:
        return wanted[1] or self.options["arguments"]["activation"] is not None, False

    def is_linear(self) -> bool:
        return len(self.options["names"]) == 2 and not self.options["arguments"]["activation"]

    def on_batch(self, x: Any, others: Sequence[Any]) -> Sequence[Any]:
        (y,) = self(x.reshape(-1, *x.shape[-2:]), *others)
        return [y.reshape(*x.shape[:-2], *y.shape[-2:])]

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        (g,), x, weight, bias = given.cotangents, call["x"], call["weight"], call["bias"]
        geometry = self._geometry(weight.shape)
        mode, taps = PADDING_MODES[call["padding_mode"]], int(weight.shape[-1])
        is_depthwise = call["groups"] == weight.shape[0] and weight.shape[1] == 1
        is_causal = geometry == Geometry(1, 1, taps - 1, taps - 1, 0) and mode is Mode.constant
        if is_depthwise and is_causal and taps <= MOST_TAPS and x is not None:
            terms = [weight[..., k] for k in range(taps)] + (
                [] if bias is None else [bias[:, None]]
            )
            of_x, sums = causal_gradients(g, x, None, terms, taps, call["activation"])
            sums = summed_to(stacked(sums, -1), (len(weight), len(terms)))
            return {"x": of_x, "weight": sums[:, None, :taps], "bias": sums[:, -1]}
        if activation := call["activation"]:
            plain = conv1d(**call | {"activation": None})
            g = map_lines(lambda g, y: through_activation(activation, g[0], y), g, plain)
        found = {}
        if "bias" in wanted:
            found["bias"] = summed_to(g, (len(weight), 1))[:, 0]
        if "weight" in wanted and not is_depthwise:
            wide = dtype_of(x) if dtype_of(weight) == dtype_of(x) else computed_as(dtype_of(x))
            found["weight"] = _of_dense_weight(
                converted(g, wide), converted(x, wide), geometry, mode, taps, call["groups"]
            )
        g = _with_gaps(g, geometry.stride)
        if "weight" in wanted and is_depthwise:
            offsets = range(
                -geometry.before, geometry.span + 1 - geometry.before, geometry.dilation
            )
            sums = stacked(_tap_sums(g, x, -1, offsets, mode), -1)
            found["weight"] = summed_to(sums, (len(weight), taps))[:, None]
        if "x" in wanted:
            length = given.layouts[0].shape[-1]
            found["x"] = _of_input(g, weight, geometry, mode, call["groups"], length)
        return found

    def _geometry(self, weight_shape: Sequence[int]) -> Geometry:
        given = self.options["arguments"]
        return geometry_of(weight_shape, given["stride"], given["padding"], given["dilation"])


def _with_gaps(g: Any, stride: int) -> Any:
    """The gradient that a result with a stride of 1 would have."""
    if stride == 1:
        return g
    n = g.shape[-1]
    spaced = padded(g[..., None], -1, 0, stride - 1).reshape(*g.shape[:-1], n * stride)
    return cut(spaced, -1, 0, (n - 1) * stride + 1)


def _of_input(g: Any, weight: Any, geometry: Geometry, mode: Mode, groups: int, length: int) -> Any:
    _, dilation, span, before, after = geometry
    outputs, inputs, taps = weight.shape
    grouped = flipped(weight, -1).reshape(groups, outputs // groups, inputs, taps)
    transposed = grouped.swapaxes(1, 2).reshape(groups * inputs, outputs // groups, taps)
    # The padding's own gradient is not wanted if the padding is zeros.
    margins = (before, after)
    if mode is Mode.constant:
        margins = max(before - span, 0), max(g.shape[-1] - before - length, 0)
    first = span - before + margins[0]
    last = sum(margins) + length + span - first - g.shape[-1]
    spread = conv1d(g, transposed, padding=(first, last), dilation=dilation, groups=groups)
    return folded(spread, -1, *margins, mode)


def _of_dense_weight(g: Any, x: Any, geometry: Geometry, mode: Mode, taps: int, groups: int) -> Any:
    """For each tap this is a product of matrices, which is the framework's own work."""
    stride, dilation, _, before, after = geometry
    n = g.shape[-1]
    x = padded(x, -1, before, after, mode)
    x = x.reshape(-1, groups, x.shape[-2] // groups, x.shape[-1])
    g = g.reshape(-1, groups, g.shape[-2] // groups, n)
    einsum = adapter_for(framework(g).module_name).einsum
    sums = [
        einsum("bgot,bgit->goi", g, x[..., first : first + (n - 1) * stride + 1 : stride])
        for first in range(0, taps * dilation, dilation)
    ]
    return stacked(sums, -1).reshape(-1, x.shape[-2], taps)


class Resample(BuiltIn):
    """Its adjoint resamples by the inverse ratio, with the weights in reverse."""

    function = resample_lines

    @classmethod
    def call(cls, found: Transformed, x: Any, given: dict[str, Any]) -> Any:
        return super().call(found, x, given | {"weights": list(map(float, given["weights"]))})

    def results(self, layouts: Sequence[Layout]) -> list[Layout]:
        (shape, dtype), call = layouts[0], self.options["arguments"]
        return [Layout(with_length(shape, call["axis"], call["length"]), dtype)]

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        weights, axis = call["weights"], call["axis"]
        lead, length = len(weights) - 1 - call["lead"], given.layouts[0].shape[axis]
        ratio = call["down"], call["up"]
        return {"x": resample_lines(given.cotangents[0], weights[::-1], *ratio, lead, length, axis)}
