"""States and results may be tuples, also named or nested ones."""

from collections.abc import Iterator
from typing import Any


def leaves(tree: Any) -> list[Any]:
    if not isinstance(tree, tuple):
        return [tree]
    return [leaf for part in tree for leaf in leaves(part)]


def refilled(tree: Any, values: Iterator[Any]) -> Any:
    """The same tuples, with the next values for their leaves."""
    if not isinstance(tree, tuple):
        return next(values)
    return getattr(tree, "_make", tuple)([refilled(part, values) for part in tree])


def shape_of(tree: Any) -> str:
    return f"({', '.join(map(shape_of, tree))})" if isinstance(tree, tuple) else "value"
