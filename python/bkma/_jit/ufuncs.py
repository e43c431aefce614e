"""The C++ for each of NumPy's ufuncs, by the kind of number that it computes in.

The kinds are NumPy's letters: b for bool, i and u for integers, f for floating point, and c for
complex. Functions without `std::` are in include/bkma/jit/.
"""

from .._elements import ELEMENTS


def _standard(name: str, arguments: str = "{0}") -> dict[str, str]:
    return {"f": f"std::{name}({arguments})"}


def _elementary(name: str) -> dict[str, str]:
    return _standard(name) | {"c": f"{name}({{0}})"}


def _rounding(name: str) -> dict[str, str]:
    return _standard(name) | {"biu": "{0}"}


_TWO = "{0}, {1}"

EXPRESSIONS: dict[str, dict[str, str]] = {
    "add": {"fc": "{0} + {1}", "iu": "add({0}, {1})", "b": "{0} || {1}"},
    "subtract": {"fc": "{0} - {1}", "iu": "subtract({0}, {1})"},
    "multiply": {"fc": "{0} * {1}", "iu": "multiply({0}, {1})", "b": "{0} && {1}"},
    "divide": {"fc": "{0} / {1}"},
    "negative": {"fc": "-{0}", "iu": "negative({0})"},
    "floor_divide": {"iuf": "floor_divide({0}, {1})"},
    "remainder": {"iuf": "floor_remainder({0}, {1})"},
    "fmod": _standard("fmod", _TWO) | {"iu": "truncated_remainder({0}, {1})"},
    "power": _standard("pow", _TWO) | {"iuc": "power({0}, {1})"},
    "float_power": _standard("pow", _TWO) | {"c": "power({0}, {1})"},
    "gcd": {"iu": "gcd({0}, {1})"},
    "lcm": {"iu": "lcm({0}, {1})"},
    "absolute": _standard("fabs") | {"iuc": "absolute({0})", "b": "{0}"},
    "fabs": _standard("fabs"),
    "sign": {"iufc": "sign({0})"},
    "conjugate": {"c": "conjugate({0})", "iuf": "{0}"},
    "heaviside": {"f": "heaviside({0}, {1})"},
    "minimum": {"biuf": "least({0}, {1})"},
    "maximum": {"biuf": "most({0}, {1})"},
    "fmin": {"biuf": "least_number({0}, {1})"},
    "fmax": {"biuf": "greatest_number({0}, {1})"},
    "equal": {"biufc": "{0} == {1}"},
    "not_equal": {"biufc": "{0} != {1}"},
    "less": {"biuf": "{0} < {1}"},
    "less_equal": {"biuf": "{0} <= {1}"},
    "greater": {"biuf": "{0} > {1}"},
    "greater_equal": {"biuf": "{0} >= {1}"},
    "bitwise_and": {"biu": "{0} & {1}"},
    "bitwise_or": {"biu": "{0} | {1}"},
    "bitwise_xor": {"biu": "{0} ^ {1}"},
    "invert": {"iu": "~{0}", "b": "!{0}"},
    "left_shift": {"iu": "left_shift({0}, {1})"},
    "right_shift": {"iu": "right_shift({0}, {1})"},
    "isnan": {"fc": "{0} != {0}", "biu": "false"},
    "isinf": _standard("isinf")
    | {"c": "std::isinf({0}.real) || std::isinf({0}.imag)", "biu": "false"},
    "isfinite": _standard("isfinite")
    | {"c": "std::isfinite({0}.real) && std::isfinite({0}.imag)", "biu": "true"},
    "logaddexp": {"f": "log_of_sum<{type}>({0}, {1}, 1)"},
    "logaddexp2": {"f": "log_of_sum<{type}>({0}, {1}, 0.6931471805599453)"},
    # NumPy lacks this one, which SciPy calls expit.
    "logistic": {"f": "logistic({0})"},
    "ldexp": _standard("ldexp", "{0}, convert<int>({1})"),
    "arctan2": _standard("atan2", _TWO),
    **{name: _standard(name, _TWO) for name in ("copysign", "hypot", "nextafter")},
    **{name: _rounding(name) for name in ("ceil", "floor", "rint", "trunc")},
    **{f"arc{name}": _standard(f"a{name}") for name in ("sin", "cos", "tan")},
    **{f"arc{name}": _standard(f"a{name}") for name in ("sinh", "cosh", "tanh")},
    **{name: _standard(name) for name in ("cbrt", "exp2", "expm1", "signbit")},
    **{name: _standard(name) for name in ("log2", "log10", "log1p")},
    **{name: _elementary(name) for name in ("exp", "log", "sqrt")},
    **{name: _elementary(name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}


def expression_for(name: str, dtype: str) -> str:
    """A format of the arguments' names, and of the C++ `type` that they have."""
    for kinds, expression in EXPRESSIONS[name].items():
        if ELEMENTS[dtype].kind in kinds:
            return expression
    raise TypeError(f"np.{name} cannot be traced for values of dtype {dtype}")
