"""Runs steps of which any may be the user's own: by a kept plan, or else by a new one."""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from .. import _native
from .._arguments import NDIMAGE_MODES, number, one_of
from .._call import EXPLAINING, Call
from .._elements import ELEMENTS, packed
from .._frameworks import framework_of
from .._native import Buffer, Mode, OperandRole, Plan, Role
from .._plans import new_plans, plan_and_keep
from .._transforms import Transformed
from .pending import Pending, checked_axis
from .program import ITEMS, Part, Program, program_for
from .step import PLAIN_ROLES, WRITTEN_ROLES, Operand, Step
from .text import Text
from .traced import Trace, check_shape, name_of, operand_for

PLANS = new_plans(
    ["steps", "x", "out"], [Role.option, Role.input, Role.output, Role.coefficients], "x"
)
_DTYPES_BY_SIZE = {1: "uint8", 2: "int16", 4: "int32", 8: "int64", 16: "complex128"}


def submit(step: Step, x: Any, out: Any, axis: int, results: int, finals: int) -> Sequence[Any]:
    """Runs a step, or adds it to the chain that `x` is in. Gives its results, then its finals."""
    if type(x) is Pending:
        return x.chain.add(step, axis, out, results, finals)
    try:
        return run([step], x, out, axis)
    except Transformed as found:
        if step.code[0] != "traced":
            raise
        # The traceback holds this frame, and such a cycle would keep the arrays alive.
        refusal = found.with_traceback(None)
    from .._transforms.traced import call_traced

    return call_traced(refusal, step, x, out, axis)


def run(steps: Sequence[Step], x: Any, out: Any, axis: int) -> Sequence[Any]:
    """Gives the last step's results, and then the final states of all steps."""
    described: list[Any] = [axis]
    arrays: list[Any] = []
    written: list[Any] = []
    numbers = []
    for step in steps:
        described += step.code, step.options, step.window, step.working, step.fades
        arrays += step.arrays
        written += step.written
        numbers.append(step.numbers)
    args = (described, x, out, *arrays)
    try:
        results = None if EXPLAINING.get() else PLANS.run(args, {}, numbers)
        if results is None:
            results = plan_and_keep(lambda: _plan_and_run(steps, x, out, axis), PLANS, args, {})
    finally:
        for array in written:
            if framework := framework_of(array):
                framework.mark_written(array)
    return results if type(results) is tuple else (results,)


class _Bound(NamedTuple):
    """An operand with its memory. Scratch has none, and has a length."""

    operand: Operand
    buffer: Buffer | None
    is_copied: bool = False
    outside: _native.Outside | None = None
    length: int = 0


def _plan_and_run(steps: Sequence[Step], x: Any, out: Any, axis: int) -> tuple[Any, ...]:
    call = Call(x, out, list(ELEMENTS))
    shape = call.input.shape
    axis = checked_axis(axis, len(shape))
    bound = [_bind_operands(call, step, axis) for step in steps]
    program = program_for(
        tuple(
            (step.code, tuple(each.operand for each in own))
            for step, own in zip(steps, bound, strict=True)
        ),
        ITEMS if steps[0].on_items else call.dtype,
        None if steps[0].on_items else call.out_dtype,
        steps[0].working,
    )
    if program.reduces and out is not None:
        raise TypeError("the chain ends with a reduce, so it has no result for out")

    extras: list[tuple[Any, Buffer]] = []
    finals: dict[int, list[tuple[Any, Buffer]]] = {}
    for k, part in program.parts.items():
        extras += [call.new_like_input(dtype) for dtype in part.extras]
        finals[k] = [call.new(shape[:axis] + shape[axis + 1 :], each) for each in part.step.finals]
        made = [buffer for _, buffer in (*extras, *finals[k])]
        bound[k] += map(_Bound, part.operands[len(bound[k]) :], made)

    compiled = _Compiled(call, program, steps, bound)
    call.pack = program.pack
    results: list[Any] = []
    # A kept plan needs all the arrays that its call has made.
    unseen = compiled.arrays_between
    if program.reduces and not program.has_built_in:
        call.run_into(compiled, axis, call.input)
    else:
        # A built-in step leaves its lines in memory, also if a reduce is all that wants them.
        (unseen if program.reduces else results).append(
            call.run(compiled, axis, dtype=None if steps[0].on_items else program.result_dtype)
        )
    results += [call.result(*each) for each in extras]
    for k, states in finals.items():
        part = program.parts[k]
        if shape[axis] == 0 and states and part.step.pattern == "sweep":
            results += _plan_and_run([_init_alone(steps[k], part)], x, None, axis)
        else:
            results += [call.result(*each) for each in states]
    return (*results, *unseen)


def _init_alone(step: Step, part: Part) -> Step:
    """A sweep never comes to a line with no points. This reduce gives it the state that it has."""
    trace = Trace(*step.code)
    casts = [
        f"astype:{dtype} {k}\n" for dtype, k in zip(part.step.finals, trace.inits, strict=True)
    ]
    lines = tuple(range(trace.tape.count("\n"), trace.tape.count("\n") + len(casts)))
    alone = Trace(
        "traced", "reduce", trace.tape + "".join(casts), trace.uses, 0, (), None, lines, lines
    )
    return step._replace(code=tuple(alone._replace(returns_final=True)))


def _bind_operands(call: Call, step: Step, axis: int) -> list[_Bound]:
    if step.code[0] == "traced":
        uses = Trace(*step.code).uses
        return [
            _bind_traced(call, step, *each, axis) for each in zip(uses, step.arrays, strict=True)
        ]
    if step.code[0] == "text":
        return [_bind_declared(call, step, k) for k in range(len(step.arrays))]
    return []


def _bind_traced(call: Call, step: Step, use: str, given: Any, axis: int) -> _Bound:
    """An operand that does not vary along the axis is loaded once for each line."""
    shape = call.input.shape
    buffer, dtype, is_copied = call.operand(name_of(use), given, 0 if use == "init" else len(shape))
    check_shape(use, buffer.shape, shape, axis)
    operand = operand_for(step.code[1], use, dtype, use != "init" and buffer.shape[axis] != 1)
    outside = None
    if operand.role == "neighbours":
        mode, cval = boundary(*step.options[:2])
        outside = _native.Outside(mode, packed("cval", cval, dtype))
    return _Bound(operand, buffer, is_copied, outside)


def _bind_declared(call: Call, step: Step, k: int) -> _Bound:
    role, detail = Text(*step.code).roles[k], step.options[2 + k]
    if role == "scratch":
        count, dtype = detail
        return _Bound(Operand(role, dtype), None, length=count)
    name = f"operand {k + 1}"
    buffer, dtype, is_copied = call.operand(name, step.arrays[k], written=role in WRITTEN_ROLES)
    outside = None
    if role == "neighbours":
        mode, cval = boundary(*detail)
        outside = _native.Outside(mode, packed("cval", cval, dtype))
    return _Bound(Operand(role, dtype), buffer, is_copied, outside)


def boundary(mode: Any, cval: Any) -> tuple[Mode, complex]:
    chosen, value = one_of("mode", mode, NDIMAGE_MODES), number("cval", cval)
    return chosen, value if chosen is Mode.constant else 0


class _Link(Call):
    """What a built-in operator takes for its call, in a chain. It keeps the step for later."""

    def __init__(self, whole: Call) -> None:
        vars(self).update(vars(whole))
        self._whole = whole

    def keep_no_plan(self) -> None:
        self._whole.keep_no_plan()

    def new(self, shape: Sequence[int], dtype: str | None = None) -> NoReturn:
        raise TypeError("in a chain, a built-in operator has one result, so sosfilt takes no zi")

    def run(
        self, step: Any, axis: int, shape: Sequence[int] | None = None, dtype: str | None = None
    ) -> Any:
        if shape not in (None, self.input.shape):
            raise ValueError(
                f"a step gives the shape {tuple(shape or ())}, but all steps of a chain must keep "
                f"the shape {tuple(self.input.shape)}"
            )
        return step.link(self.input)


class _Compiled:
    """A program with a call's operands. It compiles the kernels that a card's plan picks."""

    def __init__(
        self, call: Call, program: Program, steps: Sequence[Step], bound: Sequence[Sequence[_Bound]]
    ) -> None:
        self._program = program
        self._call = call
        self.arrays_between: list[Any] = []
        card = call.input.device
        self._architecture = None if card is None else _native.architecture_of(card)
        # All arguments are checked before the seconds that compiling takes.
        links = {k: step.replay(_Link(call)) for k, step in enumerate(steps) if step.replay}
        arguments = {
            k: self._arguments(part, steps[k], bound[k]) for k, part in program.parts.items()
        }
        for k, compiled in zip(program.parts, program.compiled(self._architecture), strict=True):
            links[k] = _native.OwnStep(compiled, *arguments[k], steps[k].window, steps[k].fades)
        in_order = [links[k] for k in range(len(steps))]
        self._chain = _native.Chain(*program.types, program.working.size, in_order)

    @property
    def source(self) -> str:
        return self._program.source(on_card=self._architecture is not None)

    def run(
        self, x: Buffer, out: Buffer, axis: int, stream: int, foreign: Sequence[int], /
    ) -> Plan | None:
        self._choose_trips(x, out, axis)
        while True:
            if self._architecture:
                self._chain.kernels = self._program.kernels(self._architecture)
            ran = self._chain.run(x, out, axis, stream, foreign)
            if not isinstance(ran, list):
                return ran
            self._program.load_kernels(ran, self._architecture or 0, x.device or 0)

    def explain(self, x: Buffer, out: Buffer, axis: int, /) -> str:
        self._choose_trips(x, out, axis)
        return self._chain.explain(x, out, axis)

    def _choose_trips(self, x: Buffer, out: Buffer, axis: int) -> None:
        """If a card takes steps that convert one by one, an array between them saves two trips."""
        working, (_, loaded, stored) = self._program.working, self._program.types
        dtype = _DTYPES_BY_SIZE.get(working.size) if working.is_carrier else None
        out_serves = loaded != working.cpp == stored and not self._program.reduces
        may_part = self._architecture and len(self._program.parts) > 1 and (dtype or out_serves)
        if not may_part or self._chain.passes(x, out, axis) == 1:
            return
        if dtype is None:
            self._chain.between = out
        else:
            array, self._chain.between = self._call.new_like_input(dtype)
            self.arrays_between.append(array)

    def _arguments(
        self, part: Part, step: Step, bound: Sequence[_Bound]
    ) -> tuple[bytes, _native.Outside | None, list[_native.Operand]]:
        operands = []
        for k, ((role, dtype, _), buffer, is_copied, outside, count) in enumerate(bound):
            if buffer is None:
                operands.append(
                    _native.Operand.scratch(part.slots[k], count, ELEMENTS[dtype].bytes)
                )
            else:
                kind = OperandRole[PLAIN_ROLES.get(role, role)]
                operands.append(_native.Operand(kind, part.slots[k], buffer, is_copied, outside))
        beyond = None
        if part.step.pattern == "map":
            mode, cval = boundary(*step.options[:2])
            beyond = _native.Outside(mode, self._program.working.filled("cval", cval, part.before))
        return part.written.pack(step.numbers), beyond, operands
