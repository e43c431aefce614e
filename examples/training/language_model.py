"""Trains a small language model twice: with bkma's operators, and with PyTorch's own.

Each block has a short causal convolution and a gated recurrence. The text is a seeded Markov chain
whose next symbol depends on the two before it, so a model must use its context to learn it.
"""

import argparse
import time
from typing import Any, NamedTuple

import bkma
import torch
from torch import nn
from torch.nn import functional

SYMBOLS = 8
TAPS = 4


def mixed_by_bkma(x: Any, gates: Any, layer: Any) -> Any:
    """x and the gates have shape (batch, length, width)."""
    options: dict[str, Any] = {"padding": "causal", "groups": layer.groups, "activation": "silu"}
    values = bkma.conv1d(x.mT, layer.weight, layer.bias, **options).mT
    return bkma.linear_recurrence(gates, (1 - gates) * values, axis=1)


def mixed_by_pytorch(x: Any, gates: Any, layer: Any) -> Any:
    """The recurrence takes log2(length) steps, each of which doubles the points summed."""
    values = functional.silu(layer(functional.pad(x.mT, (TAPS - 1, 0)))).mT
    h, done = (1 - gates) * values, 1
    while done < h.shape[1]:
        earlier = (0, 0, done, -done)
        h = h + gates * functional.pad(h, earlier)
        gates = gates * functional.pad(gates, earlier)
        done *= 2
    return h


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, mixed: Any) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.widen = nn.Linear(width, 3 * width)
        self.convolution = nn.Conv1d(width, width, TAPS, groups=width)
        self.narrow = nn.Linear(width, width)
        self.mixed = mixed

    def forward(self, x: Any) -> Any:
        values, gates, shown = self.widen(self.norm(x)).chunk(3, -1)
        return x + self.narrow(self.mixed(values, gates.sigmoid(), self.convolution) * shown)


def text(batch: int, length: int) -> Any:
    random = torch.Generator().manual_seed(0)
    chances = torch.randn(SYMBOLS, SYMBOLS, SYMBOLS, generator=random).mul(3).softmax(-1)
    symbols = list(torch.randint(SYMBOLS, (2, batch), generator=random))
    while len(symbols) <= length:
        symbols.append(chances[symbols[-2], symbols[-1]].multinomial(1, generator=random)[:, 0])
    return torch.stack(symbols, 1)


class Training(NamedTuple):
    losses: list[float]
    # The median.
    step_seconds: float
    # It is known only on a GPU.
    peak_bytes: int


def train(mixed: Any, device: str, batch: int, length: int, width: int, steps: int) -> Training:
    torch.manual_seed(0)
    blocks = [Block(width, mixed) for _ in range(2)]
    model = nn.Sequential(nn.Embedding(SYMBOLS, width), *blocks, nn.Linear(width, SYMBOLS))
    optimiser = torch.optim.Adam(model.to(device).parameters(), min(0.01, 0.5 / width))
    batches = text(4 * batch, length).to(device).chunk(4)
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
    losses, seconds = [], []
    for step in range(steps):
        began, symbols = time.perf_counter(), batches[step % len(batches)]
        loss = functional.cross_entropy(
            model(symbols[:, :-1]).flatten(0, 1), symbols[:, 1:].flatten()
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        seconds.append(time.perf_counter() - began)
    peak = torch.cuda.max_memory_allocated() if device == "cuda" else 0
    return Training(losses, sorted(seconds)[steps // 2], peak)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    for name, default in ("batch", 8), ("length", 256), ("width", 64), ("steps", 100):
        parser.add_argument(f"--{name}", type=int, default=default)
    sizes = vars(parser.parse_args())
    for mixed in mixed_by_bkma, mixed_by_pytorch:
        losses, step_seconds, peak = train(mixed, **sizes)
        memory = f", {peak / 2**30:.2f} GiB at the peak" if peak else ""
        print(
            f"{mixed.__name__}: loss {losses[0]:.4f} to {losses[-1]:.4f}, "
            f"{1e3 * step_seconds:.1f} ms a step{memory}"
        )
