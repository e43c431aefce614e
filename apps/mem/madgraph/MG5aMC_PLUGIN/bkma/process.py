"""A process as the generator sees it, free of MadGraph's types."""

from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction


class Refusal(Exception):
    """Something that the plugin will not do. The message names it."""


class Spin(IntEnum):
    """2s + 1, as in a UFO model."""

    SCALAR = 1
    FERMION = 2
    VECTOR = 3


@dataclass(frozen=True)
class Field:
    """A particle and its antiparticle. A mass or width is a parameter's name, or None for zero."""

    pdg: int
    spin: Spin
    mass: str | None
    width: str | None


@dataclass(frozen=True)
class Leg:
    field: Field
    pdg: int
    incoming: bool

    @property
    def barred(self) -> bool:
        """For a fermion: the arrow leaves the diagram here."""
        return self.incoming == (self.pdg < 0)


Coupling = tuple[tuple[float, str], ...]
"""A sum of numbers times the model's couplings."""


@dataclass(frozen=True)
class Chiral:
    """A spinor, a barred spinor and a scalar or vector, in that order."""

    boson: Spin
    left: Coupling
    right: Coupling


@dataclass(frozen=True)
class TripleGauge:
    coupling: Coupling


@dataclass(frozen=True)
class Contact:
    """Bosons without derivatives. The metric joins each of these pairs of slots."""

    coupling: Coupling
    pairs: tuple[tuple[int, int], ...]


Rule = Chiral | TripleGauge | Contact


@dataclass(frozen=True)
class Line:
    """What hangs on one slot of a vertex. `legs` has a bit for each external leg beyond it."""

    legs: int
    field: Field


@dataclass(frozen=True)
class Vertex:
    rules: tuple[tuple[float, Rule], ...]
    """The Feynman rule is their weighted sum."""
    lines: tuple[Line, ...]


Diagram = tuple[Vertex, ...]


@dataclass(frozen=True)
class CardEntry:
    block: str
    code: int


@dataclass(frozen=True)
class Process:
    legs: tuple[Leg, ...]
    diagrams: tuple[Diagram, ...]
    flows: tuple[dict[int, complex], ...]
    """Each colour flow's amplitude, as a weight for each diagram's number."""
    colour_matrix: tuple[tuple[Fraction, ...], ...]
    colour_swaps: tuple[tuple[int, ...], ...]
    """Permutations of the flows that may leave the matrix as it is."""
    denominator: int
    """The initial states, times the factor for identical particles."""
    parameters: dict[str, CardEntry | str]
    """Where each parameter and coupling of the model comes from: the card or a formula."""
