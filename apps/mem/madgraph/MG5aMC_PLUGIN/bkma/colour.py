"""The colour sum as a sum of squares.

Each symmetry that swaps flows in pairs splits the matrix into an even and an odd block, at one
addition a flow. What is left is factorised as L D L^T, in exact arithmetic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from .process import Process
from .scalars import ZERO, Complex, Real, total

Swap = tuple[int, ...]
Combination = dict[int, int]
"""A sign for some of the flows."""


def _commuting_symmetries(process: Process) -> list[Swap]:
    matrix, flows = process.colour_matrix, range(len(process.flows))
    chosen: list[Swap] = []
    for swap in process.colour_swaps:
        if (
            all(swap[swap[i]] == i for i in flows)
            and all(swap[other[i]] == other[swap[i]] for other in chosen for i in flows)
            and all(matrix[swap[i]][swap[j]] == matrix[i][j] for i in flows for j in flows)
        ):
            chosen.append(swap)
    return chosen


def _split(block: list[Combination], swap: Swap) -> list[list[Combination]]:
    """The combinations that are even under the swap, and those that are odd."""
    halves: dict[int, list[Combination]] = {1: [], -1: []}
    for combination in block:
        image = {swap[flow]: sign for flow, sign in combination.items()}
        first = min(combination)
        if first in image:
            halves[image[first] * combination[first]].append(combination)
        elif first < min(image):
            for parity, half in halves.items():
                half.append(combination | {flow: parity * sign for flow, sign in image.items()})
    return [half for half in halves.values() if half]


def _signed_sum(terms: Sequence[Complex]) -> Complex:
    """Adds in halves, in which the blocks share their partial sums."""
    half = len(terms) // 2
    return _signed_sum(terms[:half]) + _signed_sum(terms[half:]) if half else terms[0]


@dataclass(frozen=True)
class _Block:
    combinations: list[Combination]
    squares: list[tuple[Fraction, list[Fraction]]]
    """A weight, and the coefficient of each combination in what is squared."""


def _factorised(process: Process, block: list[Combination]) -> _Block:
    def entry(a: Combination, b: Combination) -> Fraction:
        terms = (a[i] * b[j] * process.colour_matrix[i][j] for i in a for j in b)
        return sum(terms, Fraction()) / (len(a) * len(b))

    rows = [[entry(a, b) for b in block] for a in block]
    squares = []
    for k in range(len(rows)):
        # The matrix is positive semidefinite, so a zero pivot has a row of zeros.
        if pivot := rows[k][k]:
            unit = [each / pivot for each in rows[k]]
            squares.append((pivot, unit))
            rows = [[x - row[k] * y for x, y in zip(row, unit, strict=True)] for row in rows]
    return _Block(block, squares)


class ColourSum:
    def __init__(self, process: Process) -> None:
        blocks = [[{flow: 1} for flow in range(len(process.flows))]]
        for swap in _commuting_symmetries(process):
            blocks = [half for block in blocks for half in _split(block, swap)]
        self._blocks = [_factorised(process, block) for block in blocks]

    def __call__(self, amplitudes: Sequence[Complex]) -> list[Real]:
        """The sum, in one part for each block."""
        parts = []
        for block in self._blocks:
            combined = [
                _signed_sum([Complex.of(sign) * amplitudes[flow] for flow, sign in each.items()])
                for each in block.combinations
            ]
            part = ZERO
            for weight, row in block.squares:
                terms = (Complex.of(float(c)) * z for c, z in zip(row, combined, strict=True))
                part += Real(float(weight)) * total(terms).norm()
            parts.append(part)
        return [part for part in parts if part]
