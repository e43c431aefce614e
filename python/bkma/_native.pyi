import enum
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

class Coefficients:
    @property
    def shape(self) -> list[int]: ...

def stop_other_threads() -> None: ...

class OnCard:
    def __init__(self, device: int, /) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *raised: object) -> None: ...

class Progress(enum.Enum):
    untouched = 0
    partly_written = 1
    written = 2

class Buffer:
    def __init__(self, array: object, as_bfloat16: bool, managed_on: int | None, /) -> None: ...
    @property
    def reached(self) -> Progress: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def strides(self) -> list[int]: ...
    @property
    def device(self) -> int | None: ...
    def empty(self, shape: Sequence[int], of_doubles: bool, /) -> Buffer: ...
    def to_jax(self) -> Any: ...
    def copied(self) -> Coefficients: ...
    def viewed(self) -> Coefficients: ...

class Mode(enum.Enum):
    periodic = 0
    nearest = 1
    constant = 2
    reflect = 3
    mirror = 4

class Activation(enum.Enum):
    none = 0
    relu = 1
    silu = 2

class Interpolation(enum.Enum):
    spline = 0
    lagrange = 1

class Boundary:
    def __init__(self, mode: Mode, value: float, /) -> None: ...

class Plan: ...

class ArrayKind:
    def __init__(
        self,
        reader: object,
        admits: Callable[..., bool] | None,
        stream_on: Callable[[int], int] | None,
        mark_written: Callable[[Any], None] | None,
        /,
    ) -> None: ...

class Role(enum.Enum):
    option = 0
    input = 1
    output = 2
    coefficients = 3
    examined_coefficients = 4

class OperatorPlans:
    def __init__(
        self,
        names: Sequence[str],
        roles: Sequence[Role],
        kind_of: Callable[[type], ArrayKind | None],
        number_types: tuple[type, ...],
        raise_explained: Callable[[BaseException, bool, Progress], NoReturn],
        /,
    ) -> None: ...
    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any], /) -> Any: ...
    def key(self, args: tuple[Any, ...], kwargs: dict[str, Any], /) -> bytes | None: ...
    def keep(
        self,
        key_before: bytes,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        plan: Plan,
        results: tuple[Any, ...],
        allocators: list[Callable[[Any], Any] | None],
        /,
    ) -> None: ...
    @property
    def hits(self) -> int: ...

def clear_plans() -> None: ...
def count_plans() -> int: ...
def abandon_plans() -> None: ...

class _Step:
    def run(
        self, x: Buffer, out: Buffer, axis: int, stream: int, foreign: Sequence[int], /
    ) -> Plan | None: ...

class Correlate1d(_Step):
    def __init__(self, weights: Coefficients, outside: Boundary, origin: int, /) -> None: ...

class Convolve1d(_Step):
    def __init__(self, weights: Coefficients, outside: Boundary, origin: int, /) -> None: ...

class Conv1d(_Step):
    def __init__(
        self,
        weight: Coefficients,
        bias: Coefficients | None,
        stride: int,
        pad_before: int,
        pad_after: int,
        dilation: int,
        groups: int,
        outside: Boundary,
        activation: Activation,
        /,
    ) -> None: ...
    def output_shape(self, shape: Sequence[int], /) -> list[int]: ...

class Shift(_Step):
    def __init__(
        self,
        by: Coefficients,
        method: Interpolation,
        degree: int,
        outside: Boundary,
        max_shift: float,
        fill: float | None,
        /,
    ) -> None: ...

class SplineFilter1d(_Step):
    def __init__(self, order: int, outside: Mode, /) -> None: ...

class SolveTridiagonal(_Step):
    def __init__(
        self,
        lower: Coefficients,
        diag: Coefficients,
        upper: Coefficients,
        periodic: bool,
        check: bool,
        /,
    ) -> None: ...

class Cumsum(_Step):
    def __init__(self, reverse: bool, /) -> None: ...

class LinearRecurrence(_Step):
    def __init__(self, a: Coefficients, reverse: bool, /) -> None: ...

class Sosfilt(_Step):
    def __init__(self, sos: Coefficients, zi: Coefficients | None, /) -> None: ...
    def filters_floats_in_double(self) -> bool: ...
    def leave_states_in(self, zf: Buffer, /) -> None: ...
