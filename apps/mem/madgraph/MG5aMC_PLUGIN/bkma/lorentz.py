"""Recognises the Lorentz structures of a UFO model as our Feynman rules."""

import ast
from collections import defaultdict

from .process import Chiral, Contact, Coupling, Refusal, Rule, Spin, TripleGauge

Polynomial = dict[tuple[str, ...], float]
"""The coefficient of each product of tensors, such as ("Metric(1, 2)", "P(3, 1)")."""


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    return {tuple(sorted(x + y)): a[x] * b[y] for x in a for y in b}


def _plus(a: Polynomial, b: Polynomial, sign: int) -> Polynomial:
    return {key: a.get(key, 0) + sign * b.get(key, 0) for key in a | b}


def _expand(formula: ast.expr) -> Polynomial:
    match formula:
        case ast.Constant(int() | float() as number):
            return {(): number}
        case ast.UnaryOp(ast.USub(), a):
            return _plus({}, _expand(a), -1)
        case ast.BinOp(a, ast.Add() | ast.Sub() as op, b):
            return _plus(_expand(a), _expand(b), 1 if isinstance(op, ast.Add) else -1)
        case ast.BinOp(a, ast.Mult(), b):
            return _times(_expand(a), _expand(b))
        case ast.BinOp(a, ast.Div(), ast.Constant(int() | float() as number)):
            return _times(_expand(a), {(): 1 / number})
    return {(ast.unparse(formula),): 1}


def _parse(structure: str) -> Polynomial:
    return _expand(ast.parse(structure.strip(), mode="eval").body)


_TRIPLE_GAUGE = _parse(
    "Metric(1,2)*(P(3,1) - P(3,2)) + Metric(2,3)*(P(1,2) - P(1,3)) + Metric(1,3)*(P(2,3) - P(2,1))"
)
_CHIRALITIES = {
    ("ProjM(2, 1)",): ["left"],
    ("ProjP(2, 1)",): ["right"],
    ("Gamma(3, 2, 1)",): ["left", "right"],
    ("Gamma(3, 2, -1)", "ProjM(-1, 1)"): ["left"],
    ("Gamma(3, 2, -1)", "ProjP(-1, 1)"): ["right"],
}
_PAIRINGS: dict[tuple[str, ...], tuple[tuple[int, int], ...]] = {
    (): (),
    ("Metric(1, 2)",): ((0, 1),),
    ("Metric(1, 2)", "Metric(3, 4)"): ((0, 1), (2, 3)),
    ("Metric(1, 3)", "Metric(2, 4)"): ((0, 2), (1, 3)),
    ("Metric(1, 4)", "Metric(2, 3)"): ((0, 3), (1, 2)),
}


def recognise(terms: list[tuple[str, str]], last: Spin) -> tuple[tuple[float, Rule], ...]:
    """The rules for a sum of (structure, coupling). `last` is the spin on the last slot."""
    rules: list[tuple[float, Rule]] = []
    chiral: dict[str, Coupling] = defaultdict(tuple)
    for structure, signed_name in terms:
        sign, name = -1 if signed_name.startswith("-") else 1, signed_name.removeprefix("-")
        polynomial = _parse(structure)
        if polynomial == _TRIPLE_GAUGE:
            rules.append((sign, TripleGauge(((1, name),))))
            continue
        for tensors, weight in polynomial.items():
            if tensors in _PAIRINGS:
                rules.append((sign * weight, Contact(((1, name),), _PAIRINGS[tensors])))
            elif tensors in _CHIRALITIES:
                for side in _CHIRALITIES[tensors]:
                    chiral[side] += ((sign * weight, name),)
            else:
                raise Refusal(f"the Lorentz structure {structure} is not supported")
    if chiral:
        rules.append((1, Chiral(last, chiral["left"], chiral["right"])))
    return tuple(rules)
