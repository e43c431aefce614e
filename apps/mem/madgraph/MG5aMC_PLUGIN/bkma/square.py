"""The arithmetic of |M|^2, for one choice of the root and of the spins that loops run over."""

import itertools
import math
from dataclasses import dataclass

from .algebra import Wave, added, contracted, minkowski
from .colour import ColourSum
from .currents import Current
from .formulas import Parameters
from .process import Leg, Process, Spin
from .scalars import MOMENTA, ZERO, Complex, Graph, Op, Real, split_common_factor
from .vertices import Input, couplings_of, joined
from .wavefunctions import propagated, spin_states


@dataclass(frozen=True)
class Square:
    """|M|^2 is `factor` times the sum of `parts` over all the loops."""

    parts: list[Real]
    factor: Real
    loops: dict[int, int]
    """The number of spin states of each leg that has a loop."""


def _momenta(graph: Graph, legs: tuple[Leg, ...]) -> list[list[Real]]:
    """The point, with what is known of the beams written in."""
    momenta = [
        [graph.make(Op.MOMENTUM, label=f"[{leg}][{axis}]", inputs=MOMENTA) for axis in range(4)]
        for leg in range(len(legs))
    ]
    if not legs[1].incoming:
        return momenta
    for beam in momenta[:2]:
        beam[1:3] = ZERO, ZERO
    if massless := [momenta[k] for k in (0, 1) if not legs[k].field.mass]:
        # Half a turn about x changes nothing, and fixes the direction of each massless beam.
        forwards = massless[0][3]
        for momentum in momenta:
            momentum[2:] = [forwards.if_positive(each, -each) for each in momentum[2:]]
        for beam, direction in zip(massless, (1, -1), strict=False):
            beam[3] = Real(direction) * beam[0]
    return momenta


class _Currents:
    """Evaluates each current once for each state of its own legs."""

    def __init__(self, process: Process, looped: frozenset[int]) -> None:
        graph = Graph()
        self._legs = process.legs
        self._parameters = Parameters(graph, process.parameters)
        self._momenta = _momenta(graph, self._legs)
        self._couplings: dict[Current, tuple[Complex, list[list[Complex]]]] = {}
        self._inflows: dict[int, Wave] = {}
        self._inputs: dict[tuple[Current, tuple[int, ...]], Input] = {}
        self.states = [
            spin_states(leg, momentum, self._parameters.real(leg.field.mass))
            for leg, momentum in zip(self._legs, self._momenta, strict=True)
        ]
        self.loops = {leg: len(self.states[leg]) for leg in sorted(looped)}
        for leg in self.loops:
            self.states[leg] = [
                [
                    Complex(
                        graph.by_state(leg, [z.re for z in choices]),
                        graph.by_state(leg, [z.im for z in choices]),
                    )
                    for choices in zip(*self.states[leg], strict=True)
                ]
            ]

    def _inflow(self, legs: int) -> Wave:
        if legs not in self._inflows:
            others = legs ^ (1 << len(self._legs)) - 1
            if self._precedence(others) < self._precedence(legs):
                self._inflows[legs] = [-each for each in self._inflow(others)]
            else:
                self._inflows[legs] = added(
                    [Complex(each if leg.incoming else -each) for each in self._momenta[k]]
                    for k, leg in enumerate(self._legs)
                    if legs >> k & 1
                )
        return self._inflows[legs]

    def _precedence(self, legs: int) -> tuple[bool, int]:
        """Which side of a line to add up. A narrow resonance needs one without cancellations."""
        directions = {leg.incoming for k, leg in enumerate(self._legs) if legs >> k & 1}
        return len(directions) > 1, legs.bit_count()

    def couplings(self, current: Current) -> tuple[Complex, list[list[Complex]]]:
        """A factor that the current's value leaves out, and each term's couplings without it.

        The factor is handed up to the root, so that most vertices multiply by no coupling at all.
        """
        if current not in self._couplings:
            terms = []
            for term in current.terms:
                below = [self.couplings(each)[0] for each in term.inputs]
                weight = math.prod(below, start=Complex.of(term.weight))
                own = map(self._parameters.coupling, couplings_of(term.junction.rule))
                terms.append([weight * each for each in own])
            common, rests = split_common_factor([each for term in terms for each in term])
            rest = iter(rests)
            self._couplings[current] = common, [[next(rest) for _ in term] for term in terms]
        return self._couplings[current]

    def source(self, current: Current, spins: tuple[int, ...]) -> Wave:
        """The current before its propagator."""
        return added(
            joined(term.junction, couplings, [self._input(each, spins) for each in term.inputs])
            for term, couplings in zip(current.terms, self.couplings(current)[1], strict=True)
        )

    def _input(self, current: Current, spins: tuple[int, ...]) -> Input:
        legs, field = current.line.legs, current.line.field
        key = current, tuple(spin for leg, spin in enumerate(spins) if legs >> leg & 1)
        if key not in self._inputs:
            inflow = self._inflow(legs)
            if current.terms:
                mass, width = map(self._parameters.real, (field.mass, field.width))
                barred = current.terms[0].junction.open_slot == 0
                source = self.source(current, spins)
                wave = propagated(field.spin, source, inflow, mass, width, barred)
            else:
                leg = legs.bit_length() - 1
                wave = self.states[leg][spins[leg]]
            self._inputs[key] = Input(wave, inflow, external=not current.terms)
        return self._inputs[key]


def square(
    process: Process,
    colour_sum: ColourSum,
    root: int,
    flows: list[tuple[complex, Current] | None],
    looped: frozenset[int],
) -> Square:
    currents = _Currents(process, looped)
    common, weights = split_common_factor(
        [Complex.of(f[0]) * currents.couplings(f[1])[0] if f else Complex() for f in flows]
    )
    close = minkowski if process.legs[root].field.spin is Spin.VECTOR else contracted
    choices = [range(1 if k == root else len(each)) for k, each in enumerate(currents.states)]
    parts = []
    for spins in itertools.product(*choices):
        amplitudes = [[Complex()] * len(flows) for _ in currents.states[root]]
        for k, flow in enumerate(flows):
            if flow:
                source = currents.source(flow[1], spins)
                for row, state in zip(amplitudes, currents.states[root], strict=True):
                    row[k] = weights[k] * close(source, state)
        for row in amplitudes:
            parts += colour_sum(row)
    return Square(parts, common.norm() * Real(1 / process.denominator), currents.loops)
