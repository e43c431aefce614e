"""Runs a traced function again on other traced values, forwards and then backwards.

So a gradient is itself a traced function. It runs as any other does, and has a gradient in turn.
"""

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._jit.values import new_tape
from .._native import Tape
from .derivatives import RULES

# Gives the value of a source at an offset.
Read = Callable[[int, Any], Any]

_SUMS = ("add", "subtract", "positive", "negative", "astype:float32", "astype:float64")
# For each of these, the sets of its arguments that it is linear in.
_SCALINGS = {
    "multiply": ([True, False], [False, True]),
    "divide": ([True, False],),
    "where": ([False, True, True], [False, True, False], [False, False, True]),
}


class Leaf(NamedTuple):
    """A value that the function was given."""

    # The place of its array among the operation's, or -1 - k for number k of a sweep's state.
    source: int
    offset: int = 0
    # The line of the tape that computes a further offset.
    base: int | None = None


class Recording:
    """A tape's lines, with the numbers that it met."""

    def __init__(self, text: str, numbers: Sequence[Any]) -> None:
        lines = [line.split() for line in text.splitlines()]
        self.heads = [head for head, *_ in lines]
        self.args = [tuple(map(int, given)) for _, *given in lines]
        places = [k for k, head in enumerate(self.heads) if head.startswith("number")]
        self.numbers = dict(zip(places, numbers, strict=True))
        self.leaves: dict[int, Leaf] = {}
        for k, head in enumerate(self.heads):
            kind, *places_given = head.removeprefix("old:").split(":")
            if kind in ("field", "operand", "state"):
                place, *offset = map(int, places_given)
                source = {"field": 0, "operand": place + 1, "state": -1 - place}[kind]
                self.leaves[k] = Leaf(source, *offset, *self.args[k])

    def moved_by(self, is_moved: Callable[[Leaf], bool]) -> set[int]:
        """The lines that have a derivative with respect to any of those leaves."""
        moved = set()
        for k, head in enumerate(self.heads):
            if k in self.leaves:
                moves = is_moved(self.leaves[k])
            else:
                rules = zip(RULES.get(head, ()), self.args[k], strict=False)
                moves = any(rule and arg in moved for rule, arg in rules)
            if moves:
                moved.add(k)
        return moved

    def is_affine(self, is_moved: Callable[[Leaf], bool]) -> bool:
        """Whether each line is, as a function of those leaves."""
        reached = set()
        for k, head in enumerate(self.heads):
            varies = [arg in reached for arg in self.args[k]]
            if any(varies) and not (head in _SUMS or varies in _SCALINGS.get(head, ())):
                return False
            if any(varies) or (k in self.leaves and is_moved(self.leaves[k])):
                reached.add(k)
        return True


class Replay:
    """Puts a line of the recording on the tape when it is first needed."""

    def __init__(self, recording: Recording, tape: Tape, read: Read) -> None:
        self.recording, self.tape = recording, tape
        self._read = read
        self._values: dict[int, Any] = {}

    def __getitem__(self, line: int) -> Any:
        # A loop of the user's can make a chain that is too long for recursion.
        pending = [line]
        while pending:
            k = pending.pop()
            if waits := [each for each in self.recording.args[k] if each not in self._values]:
                pending += k, *waits
            elif k not in self._values:
                self._values[k] = self._computed(k)
        return self._values[line]

    def pull_back(
        self, seeds: Iterable[tuple[int, Any]], is_wanted: Callable[[Leaf], bool]
    ) -> dict[Leaf, Any]:
        """The gradients of the wanted leaves, from those of some lines. Zeros are left out."""
        recording = self.recording
        moved = recording.moved_by(is_wanted)
        gradients: dict[int, Any] = {}
        found: dict[Leaf, Any] = {}
        for line, seed in seeds:
            if line in moved:
                add_to(gradients, line, seed)
        for k in sorted(moved, reverse=True):
            if (gradient := gradients.get(k)) is None:
                continue
            if k in recording.leaves:
                add_to(found, recording.leaves[k], gradient)
                continue
            for rule, arg in zip(RULES[recording.heads[k]], recording.args[k], strict=True):
                if rule and arg in moved:
                    add_to(gradients, arg, rule(gradient, _At(self, k)))
        return found

    def _computed(self, k: int) -> Any:
        recording = self.recording
        if leaf := recording.leaves.get(k):
            base = 0 if leaf.base is None else self._values[leaf.base]
            return self._read(leaf.source, base + leaf.offset)
        if k in recording.numbers:
            self.tape.numbers.append(recording.numbers[k])
        return self.tape.apply(recording.heads[k], *[self._values[a] for a in recording.args[k]])


class _At:
    """What a rule may know of its line."""

    def __init__(self, replay: Replay, line: int) -> None:
        self._replay, self._line = replay, line
        self._args = replay.recording.args[line]

    def bare(self, k: int) -> Any:
        """An argument that may be a Python number, and so must meet another value at once."""
        return self._replay[self._args[k]]

    @property
    def a(self) -> Any:
        return self._typed(0)

    @property
    def b(self) -> Any:
        return self._typed(1)

    @property
    def y(self) -> Any:
        return self._replay[self._line]

    @property
    def exponent(self) -> float | None:
        """The second argument, if it is a literal."""
        kind, *details = self._replay.recording.heads[self._args[1]].split(":")
        if kind != "literal":
            return None
        bits = int(details[1])
        return struct.unpack("=d", struct.pack("=q", bits))[0] if details[0] == "float" else bits

    def power(self, exponent: float) -> Any:
        """Of the first argument. A literal exponent lets it become a product."""
        (bits,) = struct.unpack("=q", struct.pack("=d", exponent))
        tape = self._replay.tape
        return tape.apply("power", self.a, tape.apply(f"literal:float:{bits}"))

    def _typed(self, k: int) -> Any:
        """Python's numbers are never computed with each other on a tape. `where` makes values."""
        value = self.bare(k)
        head = self._replay.recording.heads[self._args[k]]
        if not head.startswith(("number", "literal", "complex")):
            return value
        tape = self._replay.tape
        return np.where(tape.apply("astype:bool", tape.apply("literal:int:1")), value, value)


def dry_run(
    body: Callable[[Read, Tape], dict[Any, Any]], first: Iterable[int]
) -> tuple[list[int], list[Any]]:
    """The sources that `body` reads, after those in `first`, and the keys of what it gives."""
    tape, used = new_tape(), dict.fromkeys(first)

    def note(source: int, _: Any) -> Any:
        used[source] = None
        return tape.leaf("operand", 0)

    keys = list(body(note, tape))
    return list(used), keys


def add_to(totals: dict[Any, Any], key: Any, term: Any) -> None:
    totals[key] = totals[key] + term if key in totals else term
