"""The code of a call's steps, for arrays of known dtypes. It does not depend on their shapes."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .. import _native
from .._elements import ELEMENTS
from . import host_compiler, nvrtc
from .step import Operand, OwnStep, Written
from .storage import WorkingType, check_out_dtype
from .text import Text, TextStep
from .traced import Trace
from .traced_map import TracedMap
from .traced_sweep import TracedSweep
from .traced_windows import TracedWindows, WindowTrace

_Given = TypeVar("_Given")
_Made = TypeVar("_Made")

# The items of a for_each are lines of this dtype, which have no points.
ITEMS = "items"

_loaded_kernels: dict[tuple[str, str, int], _native.Kernel] = {}


@dataclass
class Part:
    """One of the user's own steps in a program."""

    number: int
    step: OwnStep
    # The dtypes of the lines' fields before and after it.
    before: Sequence[str]
    after: Sequence[str]
    # Of the arrays that get its other results.
    extras: Sequence[str] = ()
    written: Written = field(default_factory=lambda: Written([]))

    @functools.cached_property
    def operands(self) -> list[Operand]:
        return [
            *self.step.operands,
            *(Operand("result", dtype) for dtype in self.extras),
            *(Operand("line_output", dtype) for dtype in self.step.finals),
        ]

    @functools.cached_property
    def slots(self) -> dict[int, int]:
        """Where each operand is in the step's work."""
        in_order = [k for group in self.step.groups(self.operands) for k in group]
        return {k: slot for slot, k in enumerate(in_order)}


class Program:
    def __init__(
        self,
        steps: Sequence[tuple[tuple[Any, ...], tuple[Operand, ...]]],
        x_dtype: str,
        out_dtype: str | None,
        working: str | None = None,
    ) -> None:
        """Each step has its `Step.code`, and its operands. `working` is the first step's."""
        self.types: tuple[str, str, str]
        stored = x_dtype, out_dtype
        if working:
            x_dtype, out_dtype = working, None
        self.parts: dict[int, Part] = {}
        fields: Sequence[str] = [x_dtype]
        for k, (code, operands) in enumerate(steps):
            if code[0] != "built_in":
                step = _own_step(code, operands, fields)
                after = step.stored
                self.parts[k] = Part(k, step, fields, after or fields)
                fields = after or fields
        self.has_built_in = len(self.parts) < len(steps)
        last = self.parts.get(len(steps) - 1)
        self.reduces = last is not None and last.step.pattern == "reduce"
        self.result_dtype = x_dtype
        if last and not self.reduces:
            self.result_dtype = out_dtype or last.after[0]
            if out_dtype:
                check_out_dtype(last.step.results[0], out_dtype)
            last.after, last.extras = [self.result_dtype], last.after[1:]
        self._choose_types(x_dtype, all(code[0] in ("traced", "windows") for code, _ in steps))
        if working and (self.working.is_carrier or self.has_built_in):
            raise TypeError(
                f"working is {working}, so each step must be your own, and give one value of that "
                "dtype"
            )
        if working:
            self.result_dtype = stored[1] or working
            self.types = (
                self.working.cpp,
                ELEMENTS[stored[0]].cpp,
                ELEMENTS[self.result_dtype].cpp,
            )
        for part in self.parts.values():
            if len(part.operands) > _native.most_operands:
                raise ValueError(
                    f"a step has {len(part.operands)} arrays beside its lines, but at most "
                    f"{_native.most_operands} are allowed"
                )
            part.written = part.step.written(self.working, part.before, part.after, part.extras)
        self._compiled: dict[int | None, list[_native.CompiledStep]] = {}
        self._kernels: dict[int, dict[str, _native.Kernel]] = {}

    def pack(self, numbers: Sequence[Sequence[Any]]) -> bytes:
        """The bytes that the operators start with, from each step's `Step.numbers`."""
        return b"".join([part.written.pack(numbers[k]) for k, part in self.parts.items()])

    def source(self, on_card: bool, parts: Sequence[Part] | None = None) -> str:
        lines = [f"#include <bkma/jit/{'cuda' if on_card else 'cpu'}.hpp>"]
        if on_card and self.has_built_in and parts is None:
            lines.append("#include <bkma/ops/steps/operators.hpp>")
        for part in self.parts.values() if parts is None else parts:
            checked = part.step.checked_type(self.working.cpp, "op", part.operands)
            name = f"bkma::detail::jit::step{part.number}"
            lines += [*part.written.preamble, "", f"namespace {name} {{", "", *part.written.lines]
            lines += ["", f"using checked = {checked};", "", f"}}  // namespace {name}"]
        return "\n".join([*lines, ""])

    def compiled(self, architecture: int | None) -> list[_native.CompiledStep]:
        """One for each part: for the CPU, or else for such a card."""
        if architecture not in self._compiled:
            parts = list(self.parts.values())
            build = (
                functools.partial(self._for_card, architecture) if architecture else self._for_cpu
            )
            self._compiled[architecture] = _in_parallel(build, parts)
        return self._compiled[architecture]

    def kernels(self, architecture: int) -> dict[str, _native.Kernel]:
        """Those that are loaded, by their types."""
        return self._kernels.setdefault(architecture, {})

    def load_kernels(self, types: Sequence[str], architecture: int, card: int) -> None:
        source = self.source(on_card=True)
        new = [each for each in set(types) if (source, each, architecture) not in _loaded_kernels]
        codes = _in_parallel(lambda each: nvrtc.kernel(source, each, architecture), new)
        for each, (code, symbol) in zip(new, codes, strict=True):
            _loaded_kernels[source, each, architecture] = _native.Kernel(code, symbol, card)
        for each in types:
            self.kernels(architecture)[each] = _loaded_kernels[source, each, architecture]

    def _choose_types(self, x_dtype: str, is_traced: bool) -> None:
        if x_dtype == ITEMS:
            self.working = WorkingType("no_element", 1, False)
            self.types = (self.working.cpp, self.working.cpp, self.working.cpp)
            return
        stages = [[x_dtype], *(part.after for part in self.parts.values())]
        self.working = WorkingType.holding(stages)
        self.types = (self.working.cpp, ELEMENTS[x_dtype].cpp, ELEMENTS[self.result_dtype].cpp)
        if self.working.is_carrier and not is_traced:
            other = next(each for each in stages if list(each) != [x_dtype])
            raise TypeError(
                f"x has dtype {x_dtype}, but a step gives {' and '.join(other)}; with a built-in "
                "operator or C++ text in the call, each step must give one value of that dtype"
            )

    def _for_card(self, architecture: int, part: Part) -> _native.CompiledStep:
        checked = f"bkma::detail::jit::step{part.number}::checked"
        source = self.source(True, [part]) + (
            f'extern "C" __device__ constexpr auto bkma_image =\n'
            f"    bkma::detail::jit::image_of<{checked}>();\n"
        )
        return _native.CompiledStep(f"{checked}::work", nvrtc.image(source, architecture))

    def _for_cpu(self, part: Part) -> _native.CompiledStep:
        # A lone map or sweep converts the arrays' values itself. Else the first step's copies do.
        plain = f"element_types<{self.working.cpp}>"
        of_trip = f"element_types<{', '.join(self.types)}>" if part.number == 0 else plain
        own = of_trip if len(self.parts) == 1 and part.step.pattern != "for_each" else plain
        source = self.source(False, [part]) + (
            f"namespace bkma::detail::jit::step{part.number} {{\n"
            "BKMA_DETAIL_EXPORT constexpr auto bkma_image = image_of<checked>();\n"
            "BKMA_DETAIL_EXPORT constexpr auto bkma_entries =\n"
            f"    entries_of<checked, {own}, {of_trip}>();\n"
            "}\n"
        )
        return host_compiler.compiled(source)


program_for = functools.lru_cache(maxsize=256)(Program)


def _own_step(code: tuple[Any, ...], operands: Sequence[Operand], fields: Sequence[str]) -> OwnStep:
    if code[0] == "text":
        return TextStep(Text(*code), operands, fields)
    if code[0] == "windows":
        return TracedWindows(WindowTrace(*code), fields)
    traced = TracedMap if code[1] == "map" else TracedSweep
    return traced(Trace(*code), operands, fields)


def _in_parallel(make: Callable[[_Given], _Made], given: Sequence[_Given]) -> list[_Made]:
    if len(given) < 2:
        return [make(each) for each in given]
    with ThreadPoolExecutor(len(given)) as threads:
        return list(threads.map(make, given))
