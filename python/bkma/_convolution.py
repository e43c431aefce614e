"""Convolutions, as scipy.ndimage and torch.nn.functional have them."""

from collections.abc import Sequence
from typing import Any, Literal, cast

from . import _native
from ._arguments import NDIMAGE_MODES, Array, NdimageMode, integer, one_of, real
from ._call import ALL_FLOATS, Call
from ._native import Activation, Boundary, Mode
from ._plans import keeps_plans

_PADDING_MODES = {
    "zeros": Mode.constant,
    "reflect": Mode.mirror,
    "replicate": Mode.nearest,
    "circular": Mode.periodic,
}
_ACTIVATIONS = {None: Activation.none, "relu": Activation.relu, "silu": Activation.silu}


@keeps_plans("weights")
def correlate1d(
    x: Array,
    weights: Any,
    axis: int = -1,
    *,
    mode: NdimageMode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
    out: Any = None,
) -> Array:
    """Correlates each line along `axis` with `weights`, as scipy.ndimage.correlate1d does.

    The result at i is the sum of ``weights[k] * x[i + k - len(weights) // 2 - origin]``. Outside
    the line, `mode` gives the values: "reflect" (or "grid-mirror"), "mirror", "nearest", "wrap" (or
    "grid-wrap"), or "constant" (or "grid-constant") for `cval`. `out` may be `x`.
    """
    call = Call.on(x, out, ALL_FLOATS)
    step = _native.Correlate1d(*_filter_terms(call, weights, mode, cval, origin))
    return cast(Array, call.run(step, axis))


@keeps_plans("weights")
def convolve1d(
    x: Array,
    weights: Any,
    axis: int = -1,
    *,
    mode: NdimageMode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
    out: Any = None,
) -> Array:
    """Convolves each line along `axis` with `weights`, as scipy.ndimage.convolve1d does.

    The result at i is the sum of ``weights[k] * x[i - k + len(weights) // 2 + origin]``. The other
    arguments are those of `correlate1d`.
    """
    call = Call.on(x, out, ALL_FLOATS)
    step = _native.Convolve1d(*_filter_terms(call, weights, mode, cval, origin))
    return cast(Array, call.run(step, axis))


@keeps_plans("weight", "bias")
def conv1d(
    x: Array,
    weight: Any,
    bias: Any = None,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] | Literal["valid", "same", "causal"] = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
    *,
    padding_mode: Literal["zeros", "reflect", "replicate", "circular"] = "zeros",
    activation: Literal["relu", "silu"] | None = None,
    out: Any = None,
) -> Array:
    """A convolution layer, as torch.nn.functional.conv1d.

    `x` has shape ([batch,] channels, length), and `weight` (output channels, channels / groups,
    taps). `padding` is the points added on each side, or "valid", "same" or "causal".
    `padding_mode` is "zeros", "reflect", "replicate" or "circular". `activation` is applied last.
    `out` may be `x`, or ``x[..., :n]`` when the result is shorter.
    """
    call = Call.on(x, out, ALL_FLOATS)
    weights = call.coefficients("weight", weight)
    stride, dilation = _single("stride", stride), _single("dilation", dilation)
    if isinstance(padding, str):
        if padding == "same" and stride > 1:
            raise ValueError(f"padding is 'same', which needs a stride of 1, not {stride}")
        span = dilation * (max([1, *weights.shape[-1:]]) - 1)
        sides = {"valid": (0, 0), "same": (span // 2, span - span // 2), "causal": (span, 0)}
        before, after = one_of("padding", padding, sides)
    else:
        before = after = _single("padding", padding)
    step = _native.Conv1d(
        weights,
        None if bias is None else call.coefficients("bias", bias),
        stride,
        before,
        after,
        dilation,
        integer("groups", groups),
        Boundary(one_of("padding_mode", padding_mode, _PADDING_MODES), 0.0),
        one_of("activation", activation, _ACTIVATIONS),
    )
    return cast(Array, call.run(step, -1, step.output_shape(call.input.shape)))


def _filter_terms(
    call: Call, weights: Any, mode: str, cval: float, origin: int
) -> tuple[_native.Coefficients, Boundary, int]:
    outside = Boundary(one_of("mode", mode, NDIMAGE_MODES), real("cval", cval))
    return call.coefficients("weights", weights), outside, integer("origin", origin)


def _single(name: str, value: int | Sequence[int]) -> int:
    """torch.nn.Conv1d keeps its sizes as tuples of one."""
    return integer(name, value[0] if isinstance(value, tuple | list) and len(value) == 1 else value)
