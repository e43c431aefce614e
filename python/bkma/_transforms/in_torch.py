"""Operations in PyTorch: one operator for its graphs, and an autograd function around that."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from .._call import has_channels_last
from .._frameworks import PyTorch
from .._tensors import is_recording
from .operation import Backward, Layout, Operation, is_differentiable, layout_of, operation_from

_is_in_legacy_vmap = torch._C._functorch.is_legacy_batchedtensor


def einsum(subscripts: str, *arrays: Any) -> Any:
    with torch.autocast(arrays[0].device.type, enabled=False):
        return torch.einsum(subscripts, *arrays)


def apply(operation: Operation, arrays: Sequence[Any]) -> Sequence[Any]:
    if any(map(_is_in_legacy_vmap, arrays)):
        return _in_legacy_vmap(operation, arrays)
    if any(map(torch._C._functorch.is_functionaltensor, arrays)) and not is_recording(torch):
        raise TypeError("bkma does not support torch.func.functionalize; call it outside that")
    return _Function.apply(operation.text, *arrays)  # type: ignore[no-any-return]


def apply_into(operation: Operation, arrays: Sequence[Any], out: Any) -> Sequence[Any]:
    def has_gradient(tensor: Any) -> bool:
        if tensor.requires_grad and torch.is_grad_enabled():
            return True
        return forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None

    if any(map(has_gradient, [out, *arrays])):
        raise OutWithGradient(
            "a call with out does not support automatic differentiation, but one of its tensors "
            "requires a gradient; omit out, or call under torch.no_grad()"
        )
    first, *others = apply(operation, arrays)
    if (out.shape, out.dtype) != (first.shape, first.dtype):
        raise ValueError(
            f"out has shape {tuple(out.shape)} and dtype {out.dtype}, but the result has shape "
            f"{tuple(first.shape)} and dtype {first.dtype}"
        )
    return [out.copy_(first), *others]


class OutWithGradient(RuntimeError, ValueError):
    """PyTorch raises the first for its own functions, and bkma the second for a bad argument."""


def _empty(x: Any, layout: Layout) -> Any:
    """With its axes in memory in the order that those of x have, as bkma's results are."""
    dtype = getattr(torch, layout.dtype)
    if len(layout.shape) != x.ndim:
        return x.new_empty(layout.shape, dtype=dtype)
    if layout.shape == x.shape:
        return torch.empty_like(x, dtype=dtype)
    if has_channels_last(x.stride()):
        return PyTorch().empty_transposed(x, layout.shape)
    return x.new_empty(layout.shape)


def _resolved(arrays: Sequence[Any]) -> list[Any]:
    """Autograd hands on tensors whose sign or conjugation is yet to be applied, or that are 0."""
    return [
        torch.zeros_like(each) if each._is_zerotensor() else each.resolve_conj().resolve_neg()
        for each in arrays
    ]


@torch.library.custom_op("bkma::run", mutates_args=())
def _run(operation: str, arrays: list[torch.Tensor]) -> list[torch.Tensor]:
    own, out = operation_from(operation), None
    if own.writes_lines:
        out = _empty(arrays[0], own.results([layout_of(each) for each in arrays])[0])
    with torch.no_grad():
        return list(own.run(_resolved(arrays), out))


@_run.register_fake
def _(operation: str, arrays: Sequence[Any]) -> list[Any]:
    layouts = operation_from(operation).results([layout_of(each) for each in arrays])
    return [_empty(arrays[0], each) for each in layouts]


def _remember(context: Any, text: str, arrays: Sequence[Any], results: Sequence[Any]) -> None:
    context.operation = operation_from(text)
    context.layouts = [layout_of(each) for each in arrays]
    context.wanted = [each.requires_grad for each in arrays]
    keeps_x, keeps_result = context.operation.kept(context.wanted)
    context.save_for_backward(
        results[0] if keeps_result else None, arrays[0] if keeps_x else None, *arrays[1:]
    )


def _conjugates(tensors: Sequence[Any]) -> list[Any]:
    return [None if each is None else each.conj_physical() for each in tensors]


def vjp(function: Callable[..., Any], *arrays: Any) -> tuple[Any, Callable[[Any], list[Any]]]:
    """As JAX's, whose complex cotangents are the conjugates of PyTorch's."""
    result, pull_back = torch.func.vjp(function, *arrays)[:2]
    return result, lambda cotangent: _conjugates(pull_back(cotangent.conj_physical()))


def _pull_back(
    context: Any, saved: Sequence[Any], wanted: Sequence[bool], cotangents: Sequence[Any]
) -> list[Any]:
    result, *arrays = saved
    given = [None if each is None else _resolved([each])[0] for each in cotangents]
    backward = Backward(arrays, result, context.layouts, wanted, _conjugates(given))
    return _conjugates(context.operation.pull_back(backward))


def _each(function: Callable[[Sequence[Any]], Sequence[Any]], arrays: Sequence[Any]) -> list[Any]:
    results = [function(entries) for entries in zip(*arrays, strict=True)]
    return [torch.stack(each) for each in zip(*results, strict=True)]


# An exported program has the operator alone, and so does a graph that has been compiled.
_run.register_autograd(
    lambda context, cotangents: (
        None,
        _pull_back(context, context.saved_tensors, context.wanted, cotangents),
    ),
    setup_context=lambda ctx, inputs, output: _remember(ctx, inputs[0], inputs[1], output),
)


@_run.register_vmap
def _(_: Any, axes: Any, operation: str, arrays: Sequence[Any]) -> tuple[Any, list[int]]:
    results = list(operation_from(operation).batched(arrays, axes[1], _each))
    return results, [0] * len(results)


class _Function(torch.autograd.Function):  # type: ignore[misc]
    """The operator's own autograd has no forward mode, and fails inside torch.func.grad."""

    @staticmethod
    def forward(text: str, *arrays: Any) -> tuple[Any, ...]:
        if is_recording(torch):
            return tuple(_run(text, list(arrays)))
        return tuple(operation_from(text).run(_resolved(arrays), None))

    @staticmethod
    def setup_context(context: Any, inputs: Sequence[Any], results: Sequence[Any]) -> None:
        text, *arrays = inputs
        _remember(context, text, arrays, results)
        context.save_for_forward(*results, *arrays)
        context.set_materialize_grads(False)
        context.mark_non_differentiable(
            *[r for r in results if not is_differentiable(layout_of(r))]
        )

    @staticmethod
    def backward(context: Any, *cotangents: Any) -> tuple[Any, ...]:
        return None, *_pull_back(context, context.saved_tensors, context.wanted, cotangents)

    @staticmethod
    def jvp(context: Any, _: None, *tangents: Any) -> tuple[Any, ...]:
        """Gradients are linear in the cotangents, and that map's adjoint takes tangents forward."""
        wanted = [each is not None for each in tangents]
        # Otherwise PyTorch would silently drop the tangents of any outer forward mode.
        with forward_ad._set_fwd_grad_enabled(True):
            saved = [forward_ad.unpack_dual(each).primal for each in context.saved_tensors]
            results, arrays = saved[: -len(wanted)], saved[-len(wanted) :]
            moving = [k for k, each in enumerate(results) if is_differentiable(layout_of(each))]

            def pull_back(cotangents: dict[int, Any]) -> list[Any]:
                given = [cotangents.get(k) for k in range(len(results))]
                gradients = _pull_back(context, [results[0], *arrays], wanted, given)
                return [each for each in gradients if each is not None]

            if not moving:
                return (None,) * len(results)
            push_forward = torch.func.vjp(
                pull_back, {k: torch.zeros_like(results[k]) for k in moving}
            )[1]
            (found,) = push_forward([each for each in tangents if each is not None])
        return tuple(found.get(k) for k in range(len(results)))

    @staticmethod
    def vmap(_: Any, axes: Sequence[int | None], text: str, *arrays: Any) -> tuple[Any, int]:
        return tuple(operation_from(text).batched(arrays, axes[1:], _each)), 0


# PyTorch asks for this at each call, and working it out would take a quarter of the call's time.
vars(_Function.forward)["__signature__"] = inspect.signature(_Function.forward)


def _in_legacy_vmap(operation: Operation, arrays: Sequence[Any]) -> Sequence[Any]:
    """For `is_grads_batched` and `jacobian(vectorize=True)`, whose vmap takes no rules."""
    axes = [0 if _is_in_legacy_vmap(each) else None for each in arrays]
    plain = [
        each if axis is None else torch._remove_batch_dim(each, 1, 1, 0)
        for each, axis in zip(arrays, axes, strict=True)
    ]
    if any(map(_is_in_legacy_vmap, plain)):
        raise TypeError("bkma supports no is_grads_batched inside another; use torch.func.vmap")
    return [torch._add_batch_dim(each, 0, 1) for each in operation.batched(plain, axes, _each)]
