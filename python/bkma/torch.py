"""Layers for PyTorch. Importing this also registers the operator that exported programs call."""

from typing import Any, Literal

import torch

from ._convolution import conv1d
from ._transforms import in_torch as _in_torch  # noqa: F401

__all__ = ["Conv1d"]


class Conv1d(torch.nn.Conv1d):  # type: ignore[misc]
    """torch.nn.Conv1d by `bkma.conv1d`, with the same arguments, state dict and initial weights.

    >>> import torch
    >>> layer = bkma.torch.Conv1d(8, 8, 4, padding="causal", groups=8, activation="silu")
    >>> layer(torch.randn(2, 8, 100)).shape
    torch.Size([2, 8, 100])

    `padding` may also be "causal", and `activation` is "relu" or "silu" to apply that in the same
    pass. Under autocast it computes in autocast's dtype.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        *args: Any,
        activation: Literal["relu", "silu"] | None = None,
        **kwargs: Any,
    ) -> None:
        is_causal = padding == "causal"
        known = 0 if is_causal else padding
        super().__init__(in_channels, out_channels, kernel_size, stride, known, *args, **kwargs)
        if is_causal:
            self.padding = padding
        self.activation = activation

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        """Applies the layer to `input`, of shape ([batch,] channels, length)."""
        arrays = [input, self.weight, self.bias]
        if torch.is_autocast_enabled(input.device.type):
            dtype = torch.get_autocast_dtype(input.device.type)
            arrays = [a if a is None or a.dtype == torch.float64 else a.to(dtype) for a in arrays]
        return conv1d(
            arrays[0],
            arrays[1],
            arrays[2],
            self.stride,
            self.padding,
            self.dilation,
            self.groups,
            padding_mode=self.padding_mode,
            activation=self.activation,
        )

    def extra_repr(self) -> str:
        """The layer's settings, as printing it shows them."""
        own = f", activation={self.activation}" if self.activation else ""
        return f"{super().extra_repr()}{own}"
