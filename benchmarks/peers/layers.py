"""Rows of conv1d, which the GPU and the CPU share."""

from typing import Any

import bkma
import torch
import torch.nn.functional as F

from .rows import Row


def random(*shape: int, dtype: Any = torch.float32) -> Any:
    return torch.empty(shape, dtype=dtype).uniform_(-1, 1)


def channels_last(array: Any) -> Any:
    return array[:, :, None].contiguous(memory_format=torch.channels_last)


def dense(x: Any, taps: int, padding: int, target: str) -> tuple[Row, Any]:
    """Also returns the weight. PyTorch gets the other layout for nothing."""
    channels = x.shape[1]
    weight = random(channels, channels, taps, dtype=x.dtype)
    out = x.new_empty(len(x), channels, x.shape[2] + 2 * padding - taps + 1)
    other_x, other_weight = channels_last(x), channels_last(weight)
    peers = [
        ("PyTorch", lambda: F.conv1d(x, weight, padding=padding)),
        ("PyTorch", lambda: F.conv2d(other_x, other_weight, padding=(0, padding))),
    ]
    work = f"conv1d, {taps} taps, {'same' if padding else 'valid'}"
    return Row(
        work, x, lambda: bkma.conv1d(x, weight, padding=padding, out=out), peers, target=target
    ), weight


def depthwise(x: Any, target: str) -> tuple[Row, Any]:
    _, channels, length = x.shape
    weight, out = random(channels, 1, 4, dtype=x.dtype), torch.empty_like(x)

    def shifted_sums() -> Any:
        padded = F.pad(x, (3, 0))
        return F.silu(sum(padded[..., k : k + length] * weight[:, :, k] for k in range(4)))

    def ours() -> Any:
        return bkma.conv1d(x, weight, padding="causal", groups=channels, activation="silu", out=out)

    peers = [
        ("PyTorch", lambda: F.silu(F.conv1d(x, weight, padding=3, groups=channels)[..., :length])),
        ("torch.compile", torch.compile(shifted_sums, dynamic=False)),
    ]
    return Row("conv1d, depthwise, 4 taps, causal, SiLU", x, ours, peers, target=target), weight
