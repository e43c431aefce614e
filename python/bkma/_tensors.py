"""Which PyTorch tensors can be read and written as plain memory, unseen by PyTorch."""

import sys
from collections.abc import Callable
from typing import Any

from ._transforms import NotDifferentiable, Transformed

_NUMBERS = {int, float}


def check_tensor(name: str, tensor: Any) -> None:
    check_untransformed(name, tensor)
    if cause := _why_not_plain(sys.modules["torch"], tensor):
        raise TypeError(f"{name} is not a plain strided tensor with its values in memory: {cause}")


def check_untransformed(name: str, tensor: Any) -> None:
    torch = sys.modules["torch"]
    if torch.jit.is_tracing():
        raise TypeError(
            f"{name} is being traced by torch.jit.trace, which cannot see bkma's work; "
            "use torch.export or torch.compile"
        )
    if tensor.requires_grad and torch.is_grad_enabled():
        raise Transformed("torch", name, "requires a gradient")
    if is_recording(torch):
        raise Transformed(
            "torch", name, "is being traced by torch.compile, torch.export or make_fx"
        )
    state = torch._C._functorch
    # Inside a transform, even the result for a plain tensor would be a wrapped one.
    is_wrapped = state.is_functorch_wrapped_tensor(tensor) or state.is_legacy_batchedtensor(tensor)
    if is_wrapped or torch._C._are_functorch_transforms_active():
        raise Transformed("torch", name, "is inside torch.func's functionalize, vmap, grad or jvp")
    forward_ad = torch.autograd.forward_ad
    has_duals = forward_ad._current_level >= 0 and not torch.is_inference_mode_enabled()
    if has_duals and forward_ad.unpack_dual(tensor).tangent is not None:
        raise Transformed("torch", name, "is a forward-mode dual")


def plain_tensor_test(torch: Any) -> Callable[..., bool]:
    """A quick form of `check_tensor`, for all the tensors of a call that a kept plan may serve.

    It may say no to a tensor that would pass. It is given no subclass but `Parameter`, and leaves
    a tensor whose address is missing or null to the code that reads the address.
    """
    # Looking these up at each call would take as long as calling them.
    is_tracing, is_grad_enabled = torch._C._is_tracing, torch.is_grad_enabled
    dispatch_modes = torch._C._len_torch_dispatch_stack
    function_modes = torch._C._len_torch_function_stack
    forward_ad, strided = torch.autograd.forward_ad, torch.strided

    def each_is_plain(tensors: tuple[Any, ...]) -> bool:
        for tensor in tensors:
            if tensor.requires_grad and is_grad_enabled():
                return False
            if tensor.layout is not strided or tensor.is_nested:
                return False
            if tensor.is_neg() or tensor.is_conj():
                return False
            if tensor.storage_offset() and _why_not_plain(torch, tensor):
                return False
        return True

    def are_plain(*tensors: Any) -> bool:
        if is_tracing() or dispatch_modes() or forward_ad._current_level >= 0:
            return False
        if not function_modes():
            return each_is_plain(tensors)
        # `torch.set_default_device` is such a mode. It would run Python code for each attribute.
        with torch._C.DisableTorchFunction():
            return not is_recording(torch) and each_is_plain(tensors)

    return are_plain


def check_listed_tensors(name: str, given: Any) -> None:
    """For a tensor that is read as a number, or is in a list: that keeps only its values."""
    torch = sys.modules.get("torch")
    if torch is None:
        return
    if isinstance(given, torch.Tensor):
        try:
            check_untransformed(name, given)
        except Transformed as found:
            raise NotDifferentiable(
                f"{name} has a tensor that {found.state}, but bkma would read only its values; "
                "detach it, or if this argument may be an array, make it one with torch.stack"
            ) from None
    elif isinstance(given, list | tuple) and not _NUMBERS.issuperset(map(type, given)):
        for each in given:
            check_listed_tensors(name, each)


def is_recording(torch: Any) -> bool:
    """Modes that only look on, such as a counter of operations, do no harm."""
    state = torch._C
    after_dispatch = state._len_torch_dispatch_stack() and any(
        map(state._get_dispatch_mode, state._TorchDispatchModeKey.__members__.values())
    )
    before_dispatch = (
        state._len_torch_function_stack()
        and state._dispatch_tls_is_dispatch_key_included(state.DispatchKey.PreDispatch)
    )
    return bool(after_dispatch or before_dispatch)


def _why_not_plain(torch: Any, tensor: Any) -> str | None:
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return f"it is a {type(tensor).__name__}"
    if tensor.layout != torch.strided or tensor.is_nested:
        return "it is sparse or nested"
    if tensor.is_neg():
        return "its sign is yet to be applied; call resolve_neg()"
    if tensor.is_conj():
        return "it is yet to be conjugated; call resolve_conj()"
    try:
        # A tensor with no storage counts its offset from address zero.
        has_memory = tensor.data_ptr() != tensor.storage_offset() * tensor.element_size()
    except RuntimeError:
        has_memory = False
    if has_memory or (tensor.numel() == 0 and not tensor.is_meta):
        return None
    return "it has no memory, as on the meta device or after its storage was freed"
