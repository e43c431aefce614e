"""External spin states and propagators.

A sum over spins is the same in any basis, so these are the cheapest bases rather than helicities:
light-cone spinors, which are half zeros, and real polarisations, which keep gluon currents real.
"""

from collections.abc import Sequence

from .algebra import Wave, added, minkowski, scaled, slashed
from .process import Leg, Spin
from .scalars import IMAGINARY_UNIT, ONE, ZERO, Complex, Real


def _light_cone_plus(momentum: Sequence[Real], mass: Real) -> Real:
    """E + pz, without the cancellation that it has for a particle that goes backwards."""
    e, x, y, z = momentum
    return z.if_positive(e + z, (mass * mass + x * x + y * y) * (e - z).reciprocal())


def _spinors(leg: Leg, momentum: Sequence[Real], mass: Real) -> list[Wave]:
    e, x, y, z = momentum
    plus = e + z if z in (e, -e) else _light_cone_plus(momentum, mass)
    root = plus.sqrt()
    over_root = root.reciprocal() if root else ZERO
    across = Complex(x * over_root, y * over_root)
    if not mass and z != e:
        # Along -z that is 0/0, and any phase will do for its limit.
        across = Complex(
            plus.if_positive(across.re, (e + e).sqrt()), plus.if_positive(across.im, ZERO)
        )
    flip = Complex((mass if leg.pdg > 0 else -mass) * over_root)
    states = [
        [flip, Complex(), Complex(root), across],
        [-across.conjugate(), Complex(root), Complex(), flip],
    ]
    if leg.barred:
        return [[each.conjugate() for each in state[2:] + state[:2]] for state in states]
    return list(states)


def _massive_polarisations(momentum: Sequence[Real], mass: Real) -> list[list[Real]]:
    e, x, y, z = momentum
    over_plus, over_mass = _light_cone_plus(momentum, mass).reciprocal(), mass.reciprocal()
    shift = mass * over_plus
    return [
        [x * over_plus, ONE, ZERO, -x * over_plus],
        [y * over_plus, ZERO, ONE, -y * over_plus],
        [e * over_mass - shift, x * over_mass, y * over_mass, z * over_mass + shift],
    ]


def _massless_polarisations(momentum: Sequence[Real]) -> list[list[Real]]:
    """Widths break gauge invariance, so the gauge must be MadGraph's: no time component."""
    e, x, y, z = momentum
    if not x and not y:
        return [[ZERO, ONE, ZERO, ZERO], [ZERO, ZERO, ONE, ZERO]]
    transverse = (x * x + y * y).sqrt()
    cos_phi = transverse.if_positive(x * transverse.reciprocal(), ONE)
    sin_phi = transverse.if_positive(y * transverse.reciprocal(), ZERO)
    cos_theta, sin_theta = z * e.reciprocal(), transverse * e.reciprocal()
    return [
        [ZERO, cos_theta * cos_phi, cos_theta * sin_phi, -sin_theta],
        [ZERO, -sin_phi, cos_phi, ZERO],
    ]


def spin_states(leg: Leg, momentum: Sequence[Real], mass: Real) -> list[Wave]:
    if leg.field.spin is Spin.SCALAR:
        return [[Complex(ONE)]]
    if leg.field.spin is Spin.FERMION:
        return _spinors(leg, momentum, mass)
    states = _massive_polarisations(momentum, mass) if mass else _massless_polarisations(momentum)
    return [[Complex(each) for each in state] for state in states]


def propagated(
    spin: Spin, source: Wave, inflow: Wave, mass: Real, width: Real, barred: bool
) -> Wave:
    """With a fixed width. Massive vectors are in the unitary gauge, massless ones in Feynman's."""
    denominator = minkowski(inflow, inflow) - Complex(mass * mass, -mass * width)
    factor = IMAGINARY_UNIT * denominator.reciprocal()
    if spin is Spin.FERMION:
        along_arrow = [-each for each in inflow] if barred else inflow
        if not mass:
            return slashed(scaled(factor, along_arrow), source, barred)
        source = added([slashed(along_arrow, source, barred), scaled(Complex(mass), source)])
    elif spin is Spin.VECTOR:
        factor = -factor
        if mass:
            longitudinal = minkowski(inflow, source) * Complex(mass * mass).reciprocal()
            source = added([source, scaled(-longitudinal, inflow)])
    return scaled(factor, source)
