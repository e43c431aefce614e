"""The start and the end of any call that becomes an operation."""

from collections.abc import Sequence
from typing import Any

from .._call import EXPLAINING, as_array
from .._frameworks import NumPy, framework_of
from . import Transformed
from .operation import Operation, adapter_for


def lines_for(found: Transformed, name: str, x: Any) -> Any:
    """`x` as an array of the framework that is transforming the call."""
    if EXPLAINING.get():
        raise TypeError(f"{found.name} {found.state}; explain takes plain arrays")
    array, framework = as_array(name, x)
    if framework.module_name.startswith(found.framework):
        return array
    # In a JAX function, it is usual for constants to be NumPy's.
    if found.framework == "jax" and type(framework) is NumPy:
        return adapter_for("jax").jnp.asarray(array)
    raise found from None


def finish(
    found: Transformed, operation: Operation, arrays: Sequence[Any], out: Any
) -> Sequence[Any]:
    adapter = adapter_for(found.framework)
    if out is None:
        return adapter.apply(operation, arrays)  # type: ignore[no-any-return]
    if found.framework == "jax":
        raise ValueError(
            "JAX's arrays are immutable, so a call that JAX traces takes no out; to work in place, "
            "donate x to jax.jit"
        )
    if framework_of(out) is not framework_of(arrays[0]):
        raise TypeError(f"{found.name} {found.state}, so out must be a tensor too")
    return adapter.apply_into(operation, arrays, out)  # type: ignore[no-any-return]
