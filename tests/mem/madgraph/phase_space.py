"""Points that conserve momentum and are on shell, with the awkward ones among them."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

Momentum = tuple[float, float, float, float]
Direction = tuple[float, float, float]


@dataclass(frozen=True)
class Body:
    """A final particle, or a resonance and what it decays to."""

    mass: float
    products: tuple["Body", ...] = ()


def _boosted(p: Momentum, frame: Momentum, mass: float) -> Momentum:
    energy = sum(a * b for a, b in zip(p, frame, strict=True)) / mass
    share = (p[0] + energy) / (frame[0] + mass)
    return energy, p[1] + share * frame[1], p[2] + share * frame[2], p[3] + share * frame[3]


def _back_to_back(mass: float, a: float, b: float, n: Direction) -> list[Momentum]:
    size = math.sqrt((mass**2 - (a + b) ** 2) * (mass**2 - (a - b) ** 2)) / (2 * mass)
    return [(math.hypot(m, p), p * n[0], p * n[1], p * n[2]) for m, p in ((a, size), (b, -size))]


def _decay(body: Body, rng: random.Random, first_along: Direction | None = None) -> list[Momentum]:
    """The final particles, in the body's rest frame."""
    if not body.products:
        return [(body.mass, 0, 0, 0)]
    first, *others = body.products
    if not others:
        return _decay(first, rng)
    lightest = sum(each.mass for each in others)
    spare = (body.mass - first.mass - lightest) * rng.uniform(0.3, 0.9)
    rest = others[0] if len(others) == 1 else Body(lightest + spare, tuple(others))
    cos, phi = rng.uniform(-1, 1), rng.uniform(0, math.tau)
    sin = math.sqrt(1 - cos**2)
    direction = first_along or (sin * math.cos(phi), sin * math.sin(phi), cos)
    result: list[Momentum] = []
    halves = _back_to_back(body.mass, first.mass, rest.mass, direction)
    for half, frame, along in zip((first, rest), halves, (first_along, None), strict=True):
        if half.products:
            result += [_boosted(p, frame, half.mass) for p in _decay(half, rng, along)]
        else:
            result.append(frame)
    return result


def points(initial: Sequence[float], final: Sequence[Body], seed: str) -> list[list[Momentum]]:
    """Boosted along z, with either beam first. In the last four, the first final particle goes
    along x, +z and -z, and is at rest if it has a mass."""
    rng = random.Random(seed)
    result = []
    directions: list[Direction | None] = [None] * 4
    directions += [(1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 0, 1)]
    if not any(initial) and not final[0].mass:
        # There may be a pole along the beams.
        directions[5:] = [(-1, 0, 0), (0, 1, 0), (0, -1, 0)]
    for k, along in enumerate(directions):
        if len(initial) == 1:
            energy, beams = initial[0], [(initial[0], 0.0, 0.0, 0.0)]
        else:
            energy = max(sum(initial), sum(each.mass for each in final)) + rng.uniform(50, 900)
            energy = final[0].mass if len(final) == 1 else energy
            beams = _back_to_back(energy, initial[0], initial[1], (0, 0, (-1) ** k))
        point = beams + _decay(Body(energy, tuple(final)), rng, along)
        rapidity = rng.uniform(-2, 2) if k < 4 else 0
        frame: Momentum = (math.cosh(rapidity), 0, 0, math.sinh(rapidity))
        if len(initial) == 1:
            frame = (frame[0], 0.6 * frame[3], 0, 0.8 * frame[3])
        stops = k == 7 and final[0].mass > 0 and not final[0].products
        if stops:
            e, _, _, z = point[len(beams)]
            frame = (e / final[0].mass, 0, 0, -z / final[0].mass)
        point = [_boosted(p, frame, 1) for p in point]
        if stops:
            point[len(beams)] = (final[0].mass, 0, 0, 0)
        result.append(point)
    return result
