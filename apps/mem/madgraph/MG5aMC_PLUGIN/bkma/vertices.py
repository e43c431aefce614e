"""The Feynman rules, each with one slot left open."""

from collections.abc import Sequence
from dataclasses import dataclass

from .algebra import Wave, added, contracted, minkowski, scaled, slashed, vector_current
from .currents import Junction
from .process import Chiral, Contact, Coupling, Rule, Spin
from .scalars import Complex


@dataclass(frozen=True)
class Input:
    wave: Wave
    inflow: Wave
    """The momentum that it brings to the vertex."""
    external: bool


def couplings_of(rule: Rule) -> list[Coupling]:
    return [rule.left, rule.right] if isinstance(rule, Chiral) else [rule.coupling]


def _projected(left: Complex, right: Complex, spinor: Wave) -> Wave:
    return [*scaled(left, spinor[:2]), *scaled(right, spinor[2:])]


def _chiral(boson: Spin, open_slot: int, left: Complex, right: Complex, a: Wave, b: Wave) -> Wave:
    if open_slot == 2:
        spinor = _projected(left, right, a)
        return vector_current(b, spinor) if boson is Spin.VECTOR else [contracted(b, spinor)]
    if boson is Spin.SCALAR:
        return _projected(left * b[0], right * b[0], a)
    # The couplings go on the vector, which has fewer spin states than the result. A gamma matrix
    # swaps the halves of a spinor, but not those of a barred one, which is projected afterwards.
    barred = open_slot == 0
    first, second = (left, right) if barred else (right, left)
    return [*slashed(scaled(first, b), a, barred)[:2], *slashed(scaled(second, b), a, barred)[2:]]


def _triple_gauge(coupling: Complex, a: Input, b: Input) -> Wave:
    """The momenta in the structure that a UFO model gives are those that leave the vertex."""

    def weight_of(one: Input, other: Input) -> Complex:
        divergence = Complex() if other.external else minkowski(other.inflow, other.wave)
        return coupling * (Complex.of(2) * minkowski(one.inflow, other.wave) + divergence)

    overlap = coupling * minkowski(a.wave, b.wave)
    return added(
        [
            scaled(weight_of(a, b), a.wave),
            scaled(-weight_of(b, a), b.wave),
            scaled(-overlap, a.inflow),
            scaled(overlap, b.inflow),
        ]
    )


def _contact(rule: Contact, coupling: Complex, waves: list[Wave]) -> Wave:
    result: Wave = [Complex.of(1)]
    for first, second in rule.pairs:
        if first == 0:
            result = waves[second - 1]
        else:
            coupling *= minkowski(waves[first - 1], waves[second - 1])
    for wave in waves:
        if len(wave) == 1:
            coupling *= wave[0]
    return scaled(coupling, result)


def joined(junction: Junction, couplings: Sequence[Complex], inputs: Sequence[Input]) -> Wave:
    """What leaves the open slot. `couplings` stand for those of `couplings_of`."""
    rule, waves = junction.rule, [each.wave for each in inputs]
    if isinstance(rule, Chiral):
        return _chiral(rule.boson, junction.open_slot, couplings[0], couplings[1], *waves)
    if isinstance(rule, Contact):
        return _contact(rule, couplings[0], waves)
    return _triple_gauge(couplings[0], *inputs)
