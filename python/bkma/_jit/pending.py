"""What the function of a chain is given in place of arrays, while its steps are gathered."""

from typing import Any, NoReturn

from .._arguments import integer
from .step import Step


class Pending:
    """An array that the chain has yet to compute."""

    __slots__ = ("chain", "is_final", "place", "steps_before")

    def __init__(self, chain: "Chain", place: int, is_final: bool) -> None:
        self.chain = chain
        self.steps_before = len(chain.steps)
        # Among its step's results, or else among the final states of all steps.
        self.place = place
        self.is_final = is_final

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError(
            "inside a chain, an array is not computed yet; it can only be the x of the next bkma "
            "call, or be returned"
        )


def refuse_arithmetic(stand_in: Any) -> None:
    """Makes the class's operators raise as its `__array__` does. Python's `==` would give False."""
    binary = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
    others = ("eq", "ne", "lt", "le", "gt", "ge", "bool", "abs", "neg", "invert")
    for name in *binary, *(f"r{each}" for each in binary), *others:
        setattr(stand_in, f"__{name}__", stand_in.__array__)


refuse_arithmetic(Pending)


class Chain:
    def __init__(self, rank: int) -> None:
        self.steps: list[Step] = []
        self.axis = 0
        # How many arrays the last step gives for its points, and all steps for their lines.
        self.results = 1
        self.finals = 0
        self.is_open = True
        self._rank = rank

    def check_latest(self, array: Pending) -> None:
        if not self.is_open or array.chain is not self:
            raise ValueError("x belongs to another chain, or to one that has run")
        if array.is_final or array.steps_before < len(self.steps):
            raise ValueError(
                "a chain keeps only the results of its latest step, and ends at a reduce; to use "
                "earlier values again, pass them on in a tuple"
            )

    def add(self, step: Step, axis: int, out: Any, results: int, finals: int) -> list[Pending]:
        if out is not None:
            raise TypeError("a step of a chain has no out; give out to bkma.chain")
        axis = checked_axis(axis, self._rank)
        if self.steps and axis != self.axis:
            raise ValueError(
                f"a chain runs along one axis, but its steps have the axes {self.axis} and {axis}"
            )
        self.steps.append(step)
        self.axis, self.results = axis, results
        self.finals += finals
        made = [Pending(self, k, False) for k in range(results)]
        for k in range(self.finals - finals, self.finals):
            made.append(Pending(self, k, True))
        return made


def checked_axis(axis: Any, rank: int) -> int:
    axis = integer("axis", axis)
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} does not exist in an array of {rank} axes")
    return int(axis % rank)
