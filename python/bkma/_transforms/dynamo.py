"""Puts calls in the graphs of torch.compile, which reads Python's code but cannot read ours."""

from typing import Any

import torch

import bkma

from . import in_torch as in_torch


@torch.compiler.allow_in_graph
def _call(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return getattr(bkma, name)(*args, **kwargs)


def as_node(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return _call(name, args, kwargs)
