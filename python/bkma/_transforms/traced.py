"""A call of `map`, `sweep` or `reduce` as an operation."""

import functools
from collections.abc import Sequence
from typing import Any

from .._elements import ELEMENTS, complex_of, computed_as, is_inexact, part_of
from .._frameworks import framework_of
from .._jit import running
from .._jit.pending import checked_axis
from .._jit.program import program_for
from .._jit.step import OwnStep, Step
from .._jit.traced import Trace, check_shape, name_of, operand_for
from . import Transformed
from .arrays import along, brought_to, converted, dtype_of, with_rank
from .calling import finish, lines_for
from .map_gradients import map_gradients
from .operation import Backward, Layout, Operation
from .replay import Recording
from .sweep_gradients import sweep_gradients


def call_traced(found: Transformed, step: Step, x: Any, out: Any, axis: int) -> Sequence[Any]:
    x = lines_for(found, "x", x)
    axis = checked_axis(axis, x.ndim)
    arrays = [x]
    for use, given in zip(Trace(*step.code).uses, step.arrays, strict=True):
        array = brought_to(x, name_of(use), given)
        check_shape(use, array.shape, x.shape, axis)
        if not framework_of(given) and is_inexact(dtype_of(array)) and is_inexact(dtype_of(x)):
            # Python's numbers have no precision of their own.
            real = computed_as(part_of(dtype_of(x)))
            array = converted(array, complex_of(real) if "complex" in dtype_of(array) else real)
        if use == "init" and array.ndim < x.ndim:
            array = with_rank(array, x.ndim - 1)[along(axis - x.ndim, None)]
        arrays.append(with_rank(array, x.ndim))
    if step.options:
        running.boundary(*step.options)
    operation = Traced.made(
        code=step.code, boundary=step.options, numbers=step.numbers, axis=axis - x.ndim
    )
    return finish(found, operation, arrays, out)


class Traced(Operation):
    @functools.cached_property
    def trace(self) -> Trace:
        return Trace(*self.options["code"])

    @functools.cached_property
    def recording(self) -> Recording:
        return Recording(self.trace.tape, self.options["numbers"])

    @property
    def writes_lines(self) -> bool:
        return self.trace.pattern != "reduce"

    def run(self, arrays: Sequence[Any], out: Any) -> Sequence[Any]:
        given = self.options
        step = Step(given["code"], given["boundary"], arrays[1:], given["numbers"])
        return running.run([step], arrays[0], out, given["axis"])

    def typed(self, layouts: Sequence[Layout]) -> OwnStep:
        """Knows the dtype of each value. Nothing is compiled for that."""
        for _, dtype in layouts:
            if dtype not in ELEMENTS:
                raise TypeError(f"an array has dtype {dtype}, which bkma does not take")
        x_dtype, axis = layouts[0].dtype, self.options["axis"]
        operands = tuple(
            operand_for(self.trace.pattern, use, dtype, bool(own[axis] != 1))
            for use, (own, dtype) in zip(self.trace.uses, layouts[1:], strict=True)
        )
        return program_for(((self.options["code"], operands),), x_dtype, None).parts[0].step

    def results(self, layouts: Sequence[Layout]) -> list[Layout]:
        step, shape, axis = self.typed(layouts), layouts[0].shape, self.options["axis"]
        of_lines = shape[:axis] + shape[axis:][1:]
        return [
            *(Layout(shape, dtype) for dtype in step.stored),
            *(Layout(of_lines, dtype) for dtype in step.finals),
        ]

    def gradients(self, given: Backward) -> dict[int, Any]:
        adjoint = map_gradients if self.trace.pattern == "map" else sweep_gradients
        return adjoint(self, given.widened())

    def is_linear(self) -> bool:
        return self.recording.is_affine(lambda leaf: leaf.source <= 0)

    def with_trace(self, **changes: Any) -> Operation:
        return self.made(**self.options | {"code": self.trace._replace(**changes)})
