"""The tasks under jax.jit."""

import functools
from typing import Any

import jax
import jax.numpy as jnp

from ..peers.rows import Work
from .mathematics import INIT, MAPS, Function, function_of


def stencil(fn: Function, mode: str, x: Any) -> Any:
    padded = jnp.pad(x, ((0, 0), (2, 2), (0, 0)), "wrap" if mode == "wrap" else "edge")
    return fn(*(padded[:, k : k + x.shape[1]] for k in range(5)))


def sweep(fn: Function, reverse: bool, unroll: int, x: Any) -> Any:
    x = x.swapaxes(0, 1)
    init = tuple(jnp.full_like(x[0], each) for each in INIT)
    _, y = jax.lax.scan(lambda s, v: (new := fn(*s, v), new[0]), init, x, None, reverse, unroll)
    return y.swapaxes(0, 1)


def returns_in_parallel(x: Any) -> Any:
    def combine(first: Any, second: Any) -> Any:
        return first[0] * second[0], second[0] * first[1] + second[1]

    return jax.lax.associative_scan(combine, (jnp.full_like(x, 0.99), x), True, 1)[1]


def thomas(fn: Function, unroll: int, *arrays: Any) -> Any:
    arrays = tuple(each.swapaxes(0, 1) for each in arrays)
    zero = jnp.zeros_like(arrays[0][0])
    _, rows = jax.lax.scan(lambda s, row: (fn(*s, *row),) * 2, (zero, zero), arrays, unroll=unroll)
    _, x = jax.lax.scan(lambda s, r: (r[0] - r[1] * s,) * 2, zero, rows, None, True, unroll)
    return x.swapaxes(0, 1)


def code_of(task: str) -> list[Function]:
    return [stencil if task in MAPS else thomas if task == "thomas" else sweep]


def prepare(task: str, *tensors: Any) -> list[Work]:
    fn = function_of(task, minimum=jnp.minimum, maximum=jnp.maximum, where=jnp.where)
    arrays = [jnp.from_dlpack(each) for each in tensors]
    ways: list[Function]
    if task in MAPS:
        ways = [functools.partial(stencil, fn, MAPS[task])]
    elif task == "thomas":
        ways = [functools.partial(thomas, fn, unroll) for unroll in (1, 16)]
    else:
        ways = [functools.partial(sweep, fn, task == "returns", unroll) for unroll in (1, 16)]
    if task == "returns":
        ways.append(returns_in_parallel)
    return [functools.partial(jax.jit(way), *arrays) for way in ways]
