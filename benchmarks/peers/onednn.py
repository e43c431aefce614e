"""oneDNN's convolution, called directly through its C interface, with no reorder or activation."""

import ctypes as c
import math
from collections.abc import Iterator
from typing import Any

from .rows import Work

# From oneDNN 3's headers.
CPU, IN_ORDER, FORWARD_INFERENCE, F32, DIRECT, ANY_LAYOUT = 1, 1, 96, 3, 1, 1
QUERY_AND_ARGUMENT = [(129, 1), (131, 33), (133, 17)]  # source, weights, destination


def _dims(*values: int) -> Any:
    return (c.c_int64 * 12)(*values)


class OneDnn:
    def __init__(self, path: str) -> None:
        self._library = c.CDLL(path)
        self._library.dnnl_primitive_desc_query_md.restype = c.c_void_p
        self._library.dnnl_memory_desc_get_size.restype = c.c_size_t
        self._engine = self._make("engine_create", CPU, c.c_size_t(0))
        self._stream = self._make("stream_create", self._engine, IN_ORDER)

    def convolutions(self, x: Any, weight: Any, padding: tuple[int, int]) -> Iterator[Work]:
        """One for each layout: oneDNN's choice, plain, and channels last. The data is random."""
        batch, channels, length = x.shape
        outputs, inputs, taps = weight.shape
        groups = channels // inputs
        weight_shape = (groups, outputs // groups, inputs, taps) if groups > 1 else weight.shape
        for layout in ("any", "plain", "channels last"):
            described = self._make(
                "convolution_forward_primitive_desc_create",
                self._engine,
                FORWARD_INFERENCE,
                DIRECT,
                self._describe(x.shape, layout),
                self._describe(weight_shape, "any"),
                None,
                self._describe((batch, outputs, length + sum(padding) - taps + 1), layout),
                _dims(1),
                _dims(0),
                _dims(padding[0]),
                _dims(padding[1]),
                None,
            )
            yield self._runner(described, x)

    def _runner(self, described: c.c_void_p, like: Any) -> Work:
        buffers, arguments = [], []
        for query, argument in QUERY_AND_ARGUMENT:
            layout = c.c_void_p(self._library.dnnl_primitive_desc_query_md(described, query, 0))
            buffers.append(
                like.new_empty(
                    math.ceil(self._library.dnnl_memory_desc_get_size(layout) / 4)
                ).uniform_(-1, 1)
            )
            memory = self._make(
                "memory_create", layout, self._engine, c.c_void_p(buffers[-1].data_ptr())
            )
            arguments += [argument, memory.value or 0]
        primitive, table = self._make("primitive_create", described), (c.c_int64 * 6)(*arguments)

        def run() -> Any:
            self._call("primitive_execute", primitive, self._stream, 3, table)
            self._call("stream_wait", self._stream)
            return buffers[-1]

        return run

    def _describe(self, shape: tuple[int, ...], layout: str) -> c.c_void_p:
        sizes = len(shape), _dims(*shape), F32
        if layout == "any":
            return self._make("memory_desc_create_with_tag", *sizes, ANY_LAYOUT)
        inner = (shape[2], 1) if layout == "plain" else (1, shape[1])
        return self._make(
            "memory_desc_create_with_strides", *sizes, _dims(shape[1] * shape[2], *inner)
        )

    def _make(self, name: str, *arguments: Any) -> c.c_void_p:
        made = c.c_void_p()
        self._call(name, c.byref(made), *arguments)
        return made

    def _call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._library, f"dnnl_{name}")(*arguments):
            raise RuntimeError(f"dnnl_{name} failed with status {status}")
