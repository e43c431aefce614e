"""The element types that arrays may have, by the names that NumPy gives them."""

import struct
from typing import Any, NamedTuple

import numpy as np


class Element(NamedTuple):
    # NumPy's letter for its kind.
    kind: str
    bytes: int
    cpp: str
    # For the module `struct`: of the number, or of each part of a complex one.
    format: str
    dlpack_code: int


ELEMENTS = {
    "float64": Element("f", 8, "double", "d", 2),
    "float32": Element("f", 4, "float", "f", 2),
    "float16": Element("f", 2, "bkma::float16", "e", 2),
    "bfloat16": Element("f", 2, "bkma::bfloat16", "H", 4),
    "complex128": Element("c", 16, "complex<double>", "d", 5),
    "complex64": Element("c", 8, "complex<float>", "f", 5),
    "int64": Element("i", 8, "std::int64_t", "q", 0),
    "int32": Element("i", 4, "std::int32_t", "i", 0),
    "int16": Element("i", 2, "std::int16_t", "h", 0),
    "int8": Element("i", 1, "std::int8_t", "b", 0),
    "uint64": Element("u", 8, "std::uint64_t", "Q", 1),
    "uint32": Element("u", 4, "std::uint32_t", "I", 1),
    "uint16": Element("u", 2, "std::uint16_t", "H", 1),
    "uint8": Element("u", 1, "std::uint8_t", "B", 1),
    "bool": Element("b", 1, "bool", "?", 6),
}
_COMPLEX_OF = {"float64": "complex128", "float32": "complex64"}
_PART_OF = {whole: part for part, whole in _COMPLEX_OF.items()}


def computed_as(dtype: str) -> str:
    """The two formats of 16 bits are for storage alone."""
    return "float32" if dtype in ("float16", "bfloat16") else dtype


def part_of(dtype: str) -> str:
    return _PART_OF.get(dtype, dtype)


def complex_of(dtype: str) -> str:
    return _COMPLEX_OF[computed_as(part_of(dtype))]


def is_inexact(dtype: str) -> bool:
    return ELEMENTS[dtype].kind in "fc"


def packed(name: str, number: Any, dtype: str) -> bytes:
    """The bytes of a number as an element, which an integer must fit."""
    kind = ELEMENTS[dtype].kind
    if kind == "c":
        return b"".join(packed(name, part, part_of(dtype)) for part in (number.real, number.imag))
    try:
        value = number.real if kind == "f" else int(number.real)
        if kind == "f" and dtype != "float64":
            # As in NumPy, a float that is too large becomes an infinity.
            with np.errstate(over="ignore"):
                value = float(np.array(float(value), dtype.replace("bfloat16", "float32")))
        if number.imag == 0 and (kind in "fb" or value == number):
            if dtype == "bfloat16":
                value = _bits_of_bfloat16(value)
            return struct.pack("=" + ELEMENTS[dtype].format, value)
    except (struct.error, OverflowError, ValueError):
        pass
    # Python refuses to print an integer of thousands of digits.
    shown = "a very long integer" if isinstance(number, int) and abs(number) > 2**128 else number
    raise ValueError(f"{name} is {shown}, which {dtype} cannot hold")


def _bits_of_bfloat16(value: float) -> int:
    (bits,) = struct.unpack("=I", struct.pack("=f", value))
    return int(bits + (0 if np.isnan(value) else 0x7FFF + (bits >> 16 & 1))) >> 16
