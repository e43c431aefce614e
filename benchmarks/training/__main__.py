"""Times backward passes against a copy, and both passes against the peers. Prints JSON."""

import argparse
import functools
import itertools
import json
import sys
from typing import Any

import torch

from ..peers.rows import median_seconds
from .cases import FAMILIES, Arrays, Case, Function

SHAPES = {"cuda": (8, 2560, 8192), "cpu": (8, 512, 4096)}
# Autograd costs the host more than a forward call does. This lets it queue all of a sample's work.
LEAD_CYCLES = 16_000_000


def timed(function: Function, given: list[Any], g: Any) -> tuple[float, float, Any]:
    """The seconds of the forward and of the backward pass, and the gradient of x."""
    inputs = [each.detach().requires_grad_() for each in given]
    y = function(*inputs)

    def backward() -> Any:
        return torch.autograd.grad(y, inputs, g, retain_graph=True)

    of_x = backward()[0]
    timer = functools.partial(median_seconds, on_gpu=g.is_cuda, lead_cycles=LEAD_CYCLES)
    return timer(lambda: function(*inputs)), timer(backward), of_x


def check(case: Case, g: Any, of_x: Any, of_peer: Any) -> None:
    """A case with no peer is linear in x, so x and its gradient give what y and its own give."""
    if of_peer is not None:
        error = (of_x - of_peer).float().norm() / of_peer.float().norm()
    else:
        expected = (case.ours(*case.inputs) * g).sum(dtype=torch.float64)
        error = ((case.inputs[0] * of_x).sum(dtype=torch.float64) / expected - 1).abs()
    if not error < (0.02 if g.dtype == torch.bfloat16 else 1e-3):
        sys.exit(f"The gradient of '{case.work}' is wrong by {error:.2g}.")


def measure(case: Case, arrays: Arrays, with_peers: bool) -> dict[str, Any]:
    g = arrays.whole()
    copied = torch.empty_like(g)
    array_seconds = median_seconds(lambda: copied.copy_(g), g.is_cuda) / 2
    forward, backward, of_x = timed(case.ours, case.inputs, g)
    peers, of_peer = {}, None
    for name, (function, inputs) in case.peers.items() if with_peers else ():
        *seconds, of_peer = timed(function, inputs, g)
        peers[name] = 1e3 * sum(seconds)
    if of_peer is not None or "convolution" not in case.work:
        check(case, g, of_x, of_peer)
    return {
        "work": case.work,
        "dtype": str(arrays.dtype).removeprefix("torch."),
        "channels": "last" if arrays.channels_last else "first",
        "backward_share": case.arrays * array_seconds / backward,
        "forward_ms": 1e3 * forward,
        "backward_ms": 1e3 * backward,
        "peers_ms": peers,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("device", choices=list(SHAPES))
    parser.add_argument("--shape", type=int, nargs=3, metavar=("BATCH", "CHANNELS", "LENGTH"))
    parser.add_argument("--filter", default="", help="only the work whose name has this")
    parser.add_argument("--no-peers", action="store_true")
    given = parser.parse_args()
    shape = tuple(given.shape or SHAPES[given.device])
    dtypes = [torch.float32, torch.bfloat16][: 1 + (given.device == "cuda")]
    rows = []
    for family, dtype, channels_last in itertools.product(FAMILIES, dtypes, (False, True)):
        arrays = Arrays(given.device, dtype, shape, channels_last)
        for case in family(arrays):
            if given.filter in case.work:
                rows.append(measure(case, arrays, not given.no_peers))
                print(rows[-1], file=sys.stderr)
    on_card = given.device == "cuda"
    name = torch.cuda.get_device_name() if on_card else f"{torch.get_num_threads()} threads"
    print(json.dumps({"device": name, "shape": shape, "rows": rows}))


if __name__ == "__main__":
    main()
