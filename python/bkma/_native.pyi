import enum
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any, NoReturn

version: str
compiler: str
cuda_version: str
cuda_architectures: str
most_operands: int

def cpu_threads() -> int: ...
def set_cpu_threads(threads: int, /) -> None: ...
def vector_bytes() -> int: ...
def device_name(card: int | None, /) -> str: ...
def architecture_of(card: int, /) -> int: ...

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

def xla_handlers(run: Callable[..., None]) -> tuple[Any, Any]: ...

class Buffer:
    @staticmethod
    def at(
        address: int, shape: Sequence[int], code: int, element_bytes: int, card: int
    ) -> Buffer: ...
    def __init__(self, array: object, as_bfloat16: bool, managed_on: int | None, /) -> None: ...
    @property
    def reached(self) -> Progress: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def strides(self) -> list[int]: ...
    @property
    def device(self) -> int | None: ...
    def empty(self, shape: Sequence[int], dlpack_code: int, element_bytes: int, /) -> Buffer: ...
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
    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any], numbers: Any, /) -> Any: ...
    def key(self, args: tuple[Any, ...], kwargs: dict[str, Any], /) -> bytes | None: ...
    def keep(
        self,
        key_before: bytes,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        plan: Plan,
        results: tuple[Any, ...],
        allocators: list[Callable[[Any], Any] | None],
        pack: Callable[[Any], bytes] | None,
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
    def explain(self, x: Buffer, out: Buffer, axis: int, /) -> str: ...
    def link(self, like: Buffer, /) -> BuiltInLink: ...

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
        prefilter: bool,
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

class SolveBanded(_Step):
    def __init__(
        self,
        lower: int,
        upper: int,
        ab: Coefficients,
        periodic: bool,
        check: bool,
        transposed: bool,
        /,
    ) -> None: ...

class SplineEnds(enum.Enum):
    not_a_knot = 0
    periodic = 1
    natural = 2
    clamped = 3
    given = 4

class EndDerivative:
    def __init__(self, order: int, value: Coefficients, /) -> None: ...

class Spline:
    def __init__(
        self,
        grid: Sequence[float],
        degree: int,
        ends: SplineEnds,
        first: Sequence[EndDerivative],
        last: Sequence[EndDerivative],
        knots: Sequence[float],
        period: float | None,
        derivative: int,
        outside: Boundary | None,
        /,
    ) -> None: ...

class Interpolate(_Step):
    def __init__(self, spline: Spline, at: Coefficients, /) -> None: ...

class InterpolateTransposed(Interpolate): ...

class Cumsum(_Step):
    def __init__(self, reverse: bool, /) -> None: ...

class LinearRecurrence(_Step):
    def __init__(self, a: Coefficients, reverse: bool, /) -> None: ...

class Sosfilt(_Step):
    def __init__(self, sos: Coefficients, zi: Coefficients | None, /) -> None: ...
    def filters_floats_in_double(self) -> bool: ...
    def leave_states_in(self, zf: Buffer, /) -> None: ...

class BackwardSosfilt(_Step):
    def __init__(self, forward: Sosfilt, /) -> None: ...

class Resample(_Step):
    def __init__(self, weights: Coefficients, up: int, down: int, lead: int, /) -> None: ...

class CorrelateTwoAxes(_Step):
    def __init__(self, first: Correlate1d, second_axis: int, second: Correlate1d, /) -> None: ...

def examine_cascade(rows: Sequence[float], /) -> tuple[list[float], bool, int, int]: ...

class Kernel:
    def __init__(self, cubin: bytes, symbol: str, card: int, /) -> None: ...

class CompiledStep:
    def __init__(self, work_type: str, image: bytes, /) -> None: ...
    @staticmethod
    def load(path: str, /) -> CompiledStep: ...

class OperandRole(enum.Enum):
    line_value = 0
    whole_line = 1
    line_output = 2
    point_value = 3
    point_output = 4
    point_update = 5
    scratch = 6

class Outside:
    def __init__(self, mode: Mode, value: bytes, /) -> None: ...

class Operand:
    def __init__(
        self,
        role: OperandRole,
        slot: int,
        array: Buffer,
        is_copied: bool,
        outside: Outside | None,
        /,
    ) -> None: ...
    @staticmethod
    def scratch(slot: int, count: int, element_bytes: int, /) -> Operand: ...

class OwnStep:
    def __init__(
        self,
        compiled: CompiledStep,
        numbers: bytes,
        outside: Outside | None,
        operands: Sequence[Operand],
        window: tuple[int, int] | None,
        fades: int | None,
        /,
    ) -> None: ...

class BuiltInLink: ...

class Chain:
    kernels: dict[str, Kernel]
    between: Buffer | None
    def __init__(
        self,
        working: str,
        input: str,
        output: str,
        working_bytes: int,
        links: list[OwnStep | BuiltInLink],
        /,
    ) -> None: ...
    def run(
        self, x: Buffer, out: Buffer, axis: int, stream: int, foreign: Sequence[int], /
    ) -> Plan | list[str] | None: ...
    def passes(self, x: Buffer, out: Buffer, axis: int, /) -> int: ...
    def explain(self, x: Buffer, out: Buffer, axis: int, /) -> str: ...

class Traced:
    _tape: Tape
    _base: int
    _offset: int

class TracingHooks:
    def __init__(
        self,
        value_type: type,
        as_value: Callable[[Tape, Any], Any],
        has_literal: Callable[[CodeType, int], bool],
        plain_ufuncs: dict[Any, str],
        /,
    ) -> None: ...
    def new_tape(self) -> Tape: ...

class Tape:
    text: str
    numbers: list[Any]
    def apply(self, name: str, /, *arguments: Any) -> Any: ...
    def leaf(self, name: str, number: int, /) -> Any: ...
    def leaves(self, name: str, first: int, end: int, /) -> list[Any]: ...
    def like(self, name: str, tree: Any, /) -> Any: ...
    def lines_of(self, tree: Any, /) -> tuple[int, ...]: ...

def leaves(tree: Any, /) -> list[Any]: ...
def refilled(tree: Any, values: Sequence[Any], first: int = 0, /) -> Any: ...
def have_one_form(one: Any, other: Any, /) -> bool: ...
