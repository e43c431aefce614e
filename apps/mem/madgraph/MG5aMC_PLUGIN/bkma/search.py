"""Chooses the root of the recursion, and which spin sums are loops and which are written out.

Writing a sum out shares more currents and finds more zeros, but makes longer code with more live
values. The choice depends on nothing but the process, so that output can be reproduced.
"""

import functools

from .colour import ColourSum
from .currents import flow_currents
from .process import Process, Spin
from .program import Program
from .square import square

SIZE_LIMIT = 4000
"""Operations. Longer code outgrows a GPU's instruction cache, and is slow to compile."""

STORES = ((110, 4), (220, 16))
"""The doubles that a GPU thread can hold in registers, and with its share of the first cache, and
the operations that a miss of each costs. All are about those of an H100."""


@functools.lru_cache(maxsize=64)
def _cost(program: Program) -> int:
    return program.operations() + sum(price * program.misses(size) for size, price in STORES)


def _best_for_root(process: Process, colour_sum: ColourSum, root: int) -> Program:
    flows = flow_currents(process, root)

    def build(looped: frozenset[int]) -> Program:
        arithmetic = square(process, colour_sum, root, flows, looped)
        return min((Program(arithmetic, nested) for nested in (len(looped), 0)), key=_cost)

    # Massless fermions are always written out: only then are their vanishing helicities seen.
    looped = frozenset(
        k
        for k, leg in enumerate(process.legs)
        if k != root
        and (leg.field.spin is Spin.VECTOR or (leg.field.spin is Spin.FERMION and leg.field.mass))
    )
    best = build(looped)
    while best.size() < SIZE_LIMIT:
        trials = {looped - {leg}: build(looped - {leg}) for leg in sorted(looped)}
        costs = {key: _cost(each) for key, each in trials.items() if each.size() <= SIZE_LIMIT}
        if not costs or min(costs.values()) >= _cost(best):
            break
        looped = min(costs, key=costs.__getitem__)
        best = trials[looped]
    return best


def best_program(process: Process) -> Program:
    colour_sum = ColourSum(process)
    roots = {(leg.field, leg.incoming): k for k, leg in enumerate(process.legs)}
    return min((_best_for_root(process, colour_sum, root) for root in roots.values()), key=_cost)
