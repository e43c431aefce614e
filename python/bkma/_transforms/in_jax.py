"""Operations in JAX: a primitive that XLA calls, and a linear one for its derivative."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import ad, batching, mlir

from .._native import xla_handlers
from . import xla
from .operation import Backward, Layout, Operation, is_differentiable

einsum = functools.partial(jnp.einsum, precision="highest")
vjp = jax.vjp

_TARGET = "bkma_run"
# Takes an operation's residuals, which are what its gradients need, and its results' cotangents.
_PullBack = Callable[[Sequence[Any], Sequence[Any]], list[Any]]

_run = Primitive("bkma")
# Takes residuals and then tangents, and is the adjoint of its `pull_back`.
_push_forward = Primitive("bkma_tangent")
_run.multiple_results = _push_forward.multiple_results = True


def apply(operation: Operation, arrays: Sequence[Any]) -> Sequence[Any]:
    results = _run.bind(*_varying_alike(arrays), operation=operation, may_overwrite=True)
    return [_canonical(each) for each in results]


def _canonical(array: Any) -> Any:
    dtype = jax.dtypes.canonicalize_dtype(array.dtype)
    return array if dtype == array.dtype else jax.lax.convert_element_type(array, dtype)


def _varying_alike(arrays: Sequence[Any]) -> list[Any]:
    """In shard_map, an array that all devices share must be marked before it meets one that varies.

    JAX then sums its gradient over the devices.
    """
    axes = [jax.typeof(each).manual_axis_type.varying for each in arrays]
    every = frozenset().union(*axes)
    return [
        array if own == every else jax.lax.pcast(array, tuple(every - own), to="varying")
        for array, own in zip(arrays, axes, strict=True)
    ]


def _result_type(of_x: Any, layout: Layout, axis: int) -> Any:
    """It is sharded as x is. It lacks the axis if it has a value for each line."""
    spec = [*of_x.sharding.spec, *[None] * of_x.ndim][: of_x.ndim]
    if len(layout.shape) < of_x.ndim:
        del spec[axis]
    sharding = of_x.sharding.update(spec=jax.P(*spec))
    return of_x.update(
        shape=layout.shape, dtype=jnp.dtype(layout.dtype), weak_type=False, sharding=sharding
    )


def _layouts(types: Sequence[Any]) -> list[Layout]:
    return [Layout(tuple(each.shape), each.dtype.name) for each in types]


@_run.def_abstract_eval
def _(*types: Any, operation: Operation, may_overwrite: bool) -> list[Any]:
    if not all(isinstance(extent, int) for each in types for extent in each.shape):
        raise TypeError("bkma does not support the symbolic shapes of jax.export")
    operation.check(_layouts(types))
    axis = operation.options.get("axis", -1)
    return [_result_type(types[0], each, axis) for each in operation.results(_layouts(types))]


@_run.def_impl
@functools.partial(jax.jit, static_argnames=["operation", "may_overwrite"])
def _(*arrays: Any, **parameters: Any) -> Any:
    return _run.bind(*arrays, **parameters)


def _belongs_to_caller(value: Any) -> bool:
    """Whether it is an argument of the compiled function that has not been donated."""
    if not isinstance(value, ir.BlockArgument):
        return False
    function = value.owner.owner
    if function.operation.name != "func.func" or function.sym_name.value != "main":
        return False
    marks = function.arg_attrs[value.arg_number] if "arg_attrs" in function.attributes else ()
    return not any(name in marks for name in ("tf.aliasing_output", "jax.buffer_donor"))


def _lowered(context: Any, *values: Any, operation: Operation, may_overwrite: bool) -> Any:
    """XLA copies an array that is to be overwritten but is needed again, which costs a pass."""
    x, result = _layouts([context.avals_in[0], context.avals_out[0]])
    in_place = may_overwrite and x == result and operation.writes_lines
    in_place = in_place and values[0] not in values[1:] and not _belongs_to_caller(values[0])
    lowering = jax.ffi.ffi_lowering(_TARGET, operand_output_aliases={0: 0} if in_place else {})
    return lowering(context, *values, operation=operation.text)


for _handler, _platform in zip(xla_handlers(xla.run), ("cpu", "CUDA"), strict=True):
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)
    mlir.register_lowering(_run, _lowered, _platform.lower(), cacheable=False)


def _batched(_: Any, arrays: Any, axes: Any, *, operation: Operation, may_overwrite: bool) -> Any:
    if all(axis is None for axis in axes):
        results = _run.bind(*arrays, operation=operation, may_overwrite=may_overwrite)
        return results, [None] * len(results)
    results = operation.batched(arrays, axes, jax.lax.map)
    return results, [0] * len(results)


def _with_tangents(arrays: Any, tangents: Any, *, operation: Operation, may_overwrite: bool) -> Any:
    wanted = [type(each) is not ad.Zero for each in tangents]
    keeps_x, keeps_result = operation.kept(wanted)
    results = _run.bind(*arrays, operation=operation, may_overwrite=may_overwrite and not keeps_x)
    residuals = [*[_canonical(results[0])] * keeps_result, *arrays[not keeps_x :]]
    layouts, of_results = _layouts(arrays), _layouts(results)
    moving = [k for k, each in enumerate(of_results) if is_differentiable(each)]

    def pull_back(residuals: Sequence[Any], cotangents: Sequence[Any]) -> list[Any]:
        result = residuals[0] if keeps_result else None
        kept = [*[None] * (not keeps_x), *residuals[keeps_result:]]
        by_result = dict(zip(moving, cotangents, strict=True))
        given = [by_result.get(k) for k in range(len(of_results))]
        gradients = operation.pull_back(Backward(kept, result, layouts, wanted, given))
        return [each for each, is_wanted in zip(gradients, wanted, strict=True) if is_wanted]

    shardings = [jax.typeof(a).sharding for a, w in zip(arrays, wanted, strict=True) if w]
    if shardings[0].mesh.explicit_axes:
        # The rules know nothing of shardings, so XLA chooses those inside them.
        pull_back = jax.sharding.auto_axes(
            pull_back, axes=shardings[0].mesh.explicit_axes, out_sharding=shardings
        )

    pushed = moving and _push_forward.bind(
        *residuals,
        *[each for each in tangents if type(each) is not ad.Zero],
        pull_back=pull_back,
        residuals=len(residuals),
        types=tuple(jax.typeof(results[k]) for k in moving),
    )
    found = dict(zip(moving, pushed, strict=True))
    zeros = [ad.Zero(jax.typeof(each).to_tangent_aval()) for each in results]
    return results, [found.get(k, zero) for k, zero in enumerate(zeros)]


def _transposed(
    cotangents: Any, x: Any, *others: Any, operation: Operation, may_overwrite: bool
) -> Any:
    """For jax.linear_transpose, and the iterative solvers that call it."""
    if not operation.is_linear() or any(map(ad.is_undefined_primal, others)):
        raise TypeError("jax.linear_transpose needs an operator that is linear, and in x alone")
    wanted = [True, *[False] * len(others)]
    layouts = _layouts([x.aval, *others])
    arrays = [ad.zeros_like_aval(x.aval), *others]
    return operation.pull_back(Backward(arrays, None, layouts, wanted, _given(cotangents)))


batching.fancy_primitive_batchers[_run] = _batched
ad.primitive_jvps[_run] = _with_tangents
ad.primitive_transposes[_run] = _transposed


def _given(cotangents: Sequence[Any]) -> list[Any]:
    return [None if type(each) is ad.Zero else _canonical(each) for each in cotangents]


def _pushed(*arrays: Any, pull_back: _PullBack, residuals: int, types: Sequence[Any]) -> Any:
    """Gradients are linear in the cotangents, and that map's adjoint takes tangents forward."""
    kept, tangents = arrays[:residuals], list(arrays[residuals:])
    zeros = [_canonical(ad.zeros_like_aval(each)) for each in types]
    return jax.vjp(functools.partial(pull_back, kept), zeros)[1](tangents)[0]


def _pulled(cotangents: Any, *arrays: Any, pull_back: _PullBack, residuals: int, **_: Any) -> Any:
    gradients = pull_back(arrays[:residuals], _given(cotangents))
    pairs = zip(gradients, arrays[residuals:], strict=True)
    return [None] * residuals + [g if ad.is_undefined_primal(a) else None for g, a in pairs]


def _pushed_with_tangents(arrays: Any, tangents: Any, **parameters: Any) -> Any:
    moving = [k for k, each in enumerate(tangents) if type(each) is not ad.Zero]

    def of_moving(*own: Any) -> Any:
        changed = dict(zip(moving, own, strict=True))
        return _pushed(*[changed.get(k, each) for k, each in enumerate(arrays)], **parameters)

    return jax.jvp(of_moving, [arrays[k] for k in moving], [tangents[k] for k in moving])


def _pushed_on_batch(
    batch: Any,
    arrays: Any,
    axes: Any,
    *,
    pull_back: _PullBack,
    residuals: int,
    types: Sequence[Any],
) -> Any:
    """It stays one primitive, so that it can still be transposed."""
    if all(axis is None for axis in axes):
        results = _push_forward.bind(*arrays, pull_back=pull_back, residuals=residuals, types=types)
        return results, [None] * len(results)
    tangents = [
        jnp.broadcast_to(each, (batch.size, *each.shape))
        if axis is None
        else jnp.moveaxis(each, axis, 0)
        for each, axis in zip(arrays[residuals:], axes[residuals:], strict=True)
    ]
    on_batch = jax.vmap(pull_back, (list(axes[:residuals]), 0), axis_size=batch.size)
    results = _push_forward.bind(
        *arrays[:residuals],
        *tangents,
        pull_back=lambda kept, cotangents: on_batch(list(kept), cotangents),
        residuals=residuals,
        types=tuple(
            each.update(
                shape=(batch.size, *each.shape),
                sharding=each.sharding.update(spec=jax.P(None, *each.sharding.spec)),
            )
            for each in types
        ),
    )
    return results, [0] * len(results)


_push_forward.def_impl(_pushed)
_push_forward.def_abstract_eval(lambda *_, types, **__: types)
mlir.register_lowering(_push_forward, mlir.lower_fun(_pushed))
batching.fancy_primitive_batchers[_push_forward] = _pushed_on_batch
ad.primitive_jvps[_push_forward] = _pushed_with_tangents
ad.primitive_transposes[_push_forward] = _pulled
