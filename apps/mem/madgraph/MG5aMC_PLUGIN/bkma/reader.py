"""Reads one of MadGraph's matrix elements into a `Process`."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from .lorentz import recognise
from .process import CardEntry, Diagram, Field, Leg, Line, Process, Spin, Vertex

ColourFactor = tuple[str, tuple[int, ...]]
"""A chain T(gluons..., quark, antiquark) or a trace Tr(gluons...), by the legs' numbers."""


def _field(particle: Any) -> Field:
    mass, width = (particle.get(key) for key in ("mass", "width"))
    return Field(
        abs(particle.get("pdg_code")),
        Spin(particle.get("spin")),
        None if mass.upper() == "ZERO" else mass,
        None if width.upper() == "ZERO" else width,
    )


def _diagram(amplitude: Any, model: Any, all_legs: int) -> Diagram:
    vertices = []

    def add_vertex(call: Any, lines: list[Line]) -> None:
        structures = [model.get_lorentz(name).structure for name in call.get("lorentz")]
        terms = list(zip(structures, call.get("coupling"), strict=True))
        vertices.append(Vertex(recognise(terms, lines[-1].field.spin), tuple(lines)))

    def line_of(wavefunction: Any) -> Line:
        field = _field(wavefunction)
        lines = [line_of(mother) for mother in wavefunction.get("mothers")]
        if not lines:
            return Line(1 << wavefunction.get("number_external") - 1, field)
        legs = sum(line.legs for line in lines)
        lines.insert(wavefunction.find_outgoing_number() - 1, Line(all_legs ^ legs, field))
        add_vertex(wavefunction, lines)
        return Line(legs, field)

    add_vertex(amplitude, [line_of(mother) for mother in amplitude.get("mothers")])
    return tuple(vertices)


def _flows(element: Any, amplitudes: list[Any]) -> Iterator[dict[int, complex]]:
    places = {amplitude.get("number"): k for k, amplitude in enumerate(amplitudes)}
    for terms in element.get_color_amplitudes():
        flow: dict[int, complex] = defaultdict(complex)
        for (fermion_sign, ratio, imaginary, power), number in terms:
            weight = float(fermion_sign * ratio * Fraction(3) ** power)
            flow[places[number]] += weight * (1j if imaginary else 1)
        yield flow


def _colour_matrix(element: Any) -> tuple[tuple[Fraction, ...], ...]:
    flows = range(len(element.get("color_basis")))
    if not flows:
        return ((Fraction(1),),)
    entries = element.get("color_matrix").col_matrix_fixed_Nc
    return tuple(tuple(Fraction(entries[i, j][0]) for j in flows) for i in flows)


def _colour_swaps(element: Any, gluons: list[int]) -> Iterator[tuple[int, ...]]:
    """How the flows move when every chain of gluons is reversed, or two gluons are exchanged."""

    def key(flow: Any, change: Callable[[tuple[int, ...]], tuple[int, ...]]) -> object:
        factors: list[ColourFactor] = []
        for name, indices in flow:
            if name == "Tr" and indices:
                ring = change(indices)
                factors.append((name, min(ring[k:] + ring[:k] for k in range(len(ring)))))
            else:
                factors.append((name, change(indices[:-2]) + indices[-2:]))
        return tuple(sorted(factors))

    def exchange(a: int, b: int) -> Callable[[tuple[int, ...]], tuple[int, ...]]:
        return lambda chain: tuple({a: b, b: a}.get(index, index) for index in chain)

    basis = sorted(element.get("color_basis"))
    places = {key(flow, lambda chain: chain): k for k, flow in enumerate(basis)}
    exchanges = itertools.starmap(exchange, itertools.combinations(gluons, 2))
    for change in (lambda chain: chain[::-1], *exchanges):
        images = [key(flow, change) for flow in basis]
        if images and all(image in places for image in images):
            yield tuple(places[image] for image in images)


def _parameters(model: Any) -> dict[str, CardEntry | str]:
    groups = [*model.get("parameters").values(), *model.get("couplings").values()]
    return {
        each.name: CardEntry(each.lhablock.lower(), each.lhacode[0])
        if hasattr(each, "lhablock")
        else each.expr
        for group in groups
        for each in group
    }


def read_process(element: Any) -> Process:
    definition = element.get("processes")[0]
    model = definition.get("model")
    legs = tuple(
        Leg(_field(model.get_particle(leg.get("id"))), leg.get("id"), incoming=not leg.get("state"))
        for leg in definition.get_legs_with_decays()
    )
    amplitudes = element.get_all_amplitudes()
    gluons = [k + 1 for k, leg in enumerate(legs) if leg.pdg == 21]
    return Process(
        legs=legs,
        diagrams=tuple(_diagram(each, model, (1 << len(legs)) - 1) for each in amplitudes),
        flows=tuple(_flows(element, amplitudes)),
        colour_matrix=_colour_matrix(element),
        colour_swaps=tuple(_colour_swaps(element, gluons)),
        denominator=element.get_denominator_factor(),
        parameters=_parameters(model),
    )
