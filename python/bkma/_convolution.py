"""Convolutions, as scipy.ndimage and torch.nn.functional have them."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, cast, overload

from . import _native
from ._arguments import NDIMAGE_MODES, Array, NdimageMode, integer, one_of, real
from ._call import ALL_FLOATS, ALL_NUMBERS, COMPLEX, Call, as_array
from ._native import Activation, Boundary, Mode
from ._plans import Dtypes, keeps_plans

_Size = int | Sequence[int]
_Padding = _Size | Literal["valid", "same", "causal"]
_PaddingMode = Literal["zeros", "reflect", "replicate", "circular"]
_Activation = Literal["relu", "silu"] | None

PADDING_MODES = {
    "zeros": Mode.constant,
    "reflect": Mode.mirror,
    "replicate": Mode.nearest,
    "circular": Mode.periodic,
}
_ACTIVATIONS = {None: Activation.none, "relu": Activation.relu, "silu": Activation.silu}


class Geometry(NamedTuple):
    stride: int
    dilation: int
    # The distance from a filter's first tap to its last.
    span: int
    # The padding on each side.
    before: int
    after: int

    def result_length(self, length: int) -> int:
        return (self.before + length + self.after - self.span - 1) // self.stride + 1


def geometry_of(weight_shape: Sequence[int], stride: Any, padding: Any, dilation: Any) -> Geometry:
    stride, dilation = _single("stride", stride), _single("dilation", dilation)
    span = dilation * (max([1, *map(int, weight_shape[-1:])]) - 1)
    if isinstance(padding, str):
        if padding == "same" and stride > 1:
            raise ValueError(f"padding is 'same', which needs a stride of 1, not {stride}")
        sides = {"valid": (0, 0), "same": (span // 2, span - span // 2), "causal": (span, 0)}
        before, after = one_of("padding", padding, sides)
    elif isinstance(padding, tuple | list) and len(padding) == 2:
        before, after = (integer("padding", each) for each in padding)
    else:
        before = after = _single("padding", padding)
    return Geometry(stride, dilation, span, before, after)


def _has_no_states(given: dict[str, Any]) -> bool:
    return (
        given.get("initial") is None
        and given.get("seq_idx") is None
        and not given.get("return_final")
    )


def _filter_dtypes(reverses: bool) -> Dtypes:
    def shortcut(call: Any) -> Any:
        from ._converting_steps import filter_lines

        return filter_lines(call, reverses)

    return Dtypes(ALL_NUMBERS, lambda own: own, for_each_line=(), shortcut=shortcut)


@keeps_plans("weights", dtypes=_filter_dtypes(False))
def correlate1d(
    x: Array,
    weights: Any,
    axis: int = -1,
    *,
    mode: NdimageMode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
    output: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Array:
    """Correlates each line along `axis` with `weights`, as scipy.ndimage.correlate1d does.

    >>> bkma.correlate1d(np.array([1.0, 4, 9, 16]), [-1, 0, 1], mode="nearest")
    array([ 3.,  8., 12.,  7.])

    The result at i is the sum of ``weights[k] * x[i + k - len(weights) // 2 - origin]``. Outside
    the line, `mode` gives the values: "reflect" (or "grid-mirror"), "mirror", "nearest", "wrap" (or
    "grid-wrap"), or "constant" (or "grid-constant") for `cval`. Complex weights are conjugated.

    The result has the dtype of `x`, unless `dtype` or `out` has another. Integers are summed in
    float64 and then truncated. `out` may be `x`. `output` is SciPy's name for either of the two.
    """
    call = Call.on(x, out, ALL_NUMBERS)
    if call.dtype in COMPLEX:
        array, framework = as_array("weights", weights)
        if "complex" in framework.dtype(array):
            weights = framework.conjugated(array)
            call.keep_no_plan()
    step = _native.Correlate1d(*filter_terms(call, weights, mode, cval, origin))
    return cast(Array, call.run(step, axis))


@keeps_plans("weights", dtypes=_filter_dtypes(True))
def convolve1d(
    x: Array,
    weights: Any,
    axis: int = -1,
    *,
    mode: NdimageMode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
    output: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Array:
    """Convolves each line along `axis` with `weights`, as scipy.ndimage.convolve1d does.

    >>> bkma.convolve1d(np.array([0.0, 0, 1, 0, 0]), [1, 2, 3])
    array([0., 1., 2., 3., 0.])

    The result at i is the sum of ``weights[k] * x[i - k + len(weights) // 2 + origin]``, with no
    conjugation. The other arguments are those of `correlate1d`.
    """
    call = Call.on(x, out, ALL_NUMBERS)
    step = _native.Convolve1d(*filter_terms(call, weights, mode, cval, origin))
    return cast(Array, call.run(step, axis))


@overload
def conv1d(
    x: Array,
    weight: Any,
    bias: Any = None,
    stride: _Size = 1,
    padding: _Padding = 0,
    dilation: _Size = 1,
    groups: int = 1,
    *,
    padding_mode: _PaddingMode = "zeros",
    activation: _Activation = None,
    initial: Any = None,
    seq_idx: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Array: ...
@overload
def conv1d(
    x: Array,
    weight: Any,
    bias: Any = None,
    stride: _Size = 1,
    padding: _Padding = 0,
    dilation: _Size = 1,
    groups: int = 1,
    *,
    padding_mode: _PaddingMode = "zeros",
    activation: _Activation = None,
    initial: Any = None,
    return_final: bool,
    seq_idx: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Any: ...
@keeps_plans(
    "weight",
    "bias",
    dtypes=Dtypes(
        ALL_FLOATS,
        keeps_shape=False,
        for_each_line=(),
        mixes_channels=True,
        may_split=_has_no_states,
    ),
)
def conv1d(
    x: Any,
    weight: Any,
    bias: Any = None,
    stride: _Size = 1,
    padding: _Padding = 0,
    dilation: _Size = 1,
    groups: int = 1,
    *,
    padding_mode: _PaddingMode = "zeros",
    activation: _Activation = None,
    initial: Any = None,
    return_final: bool = False,
    seq_idx: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """A convolution layer, as torch.nn.functional.conv1d.

    >>> x = np.array([[1.0, 2, 3, 4]])  # one channel
    >>> bkma.conv1d(x, np.array([[[10.0, 1]]]), padding="causal")
    array([[ 1., 12., 23., 34.]])

    `x` has shape ([batch,] channels, length), and `weight` (output channels, channels / groups,
    taps). `padding` is the points added on each side, a pair (before, after), or "valid", "same"
    or "causal". `padding_mode` is "zeros", "reflect", "replicate" or "circular". `activation` is
    applied last. `out` may be `x`, or ``x[..., :n]`` when the result is shorter.

    Three arguments are for causal padding by zeros. `initial` has the ``dilation * (taps - 1)``
    points that come before `x`, in place of those zeros. With `return_final` the result is the pair
    (y, the `initial` for the points that follow). `seq_idx` has shape ([batch,] length), and where
    its integer changes, a new sequence starts, which reads nothing of the one before.
    """
    if initial is not None or return_final or seq_idx is not None:
        if padding != "causal" or padding_mode != "zeros":
            raise ValueError(
                "initial, return_final and seq_idx need padding='causal' and padding_mode='zeros'"
            )
        from ._sequences import causal_convolution

        layer = {"stride": stride, "dilation": dilation, "groups": groups, "activation": activation}
        return causal_convolution(x, weight, bias, initial, return_final, seq_idx, out, **layer)
    call = Call.on(x, out, ALL_FLOATS)
    weights = call.coefficients("weight", weight)
    stride, dilation, _, before, after = geometry_of(weights.shape, stride, padding, dilation)
    step = _native.Conv1d(
        weights,
        None if bias is None else call.coefficients("bias", bias),
        stride,
        before,
        after,
        dilation,
        integer("groups", groups),
        Boundary(one_of("padding_mode", padding_mode, PADDING_MODES), 0.0),
        one_of("activation", activation, _ACTIVATIONS),
    )
    return call.run(step, -1, step.output_shape(call.input.shape))


def filter_terms(
    call: Call, weights: Any, mode: str, cval: float, origin: int
) -> tuple[_native.Coefficients, Boundary, int]:
    outside = Boundary(one_of("mode", mode, NDIMAGE_MODES), real("cval", cval))
    return call.coefficients("weights", weights), outside, integer("origin", origin)


def _single(name: str, value: _Size) -> int:
    """torch.nn.Conv1d keeps its sizes as tuples of one."""
    return integer(name, value[0] if isinstance(value, tuple | list) and len(value) == 1 else value)
