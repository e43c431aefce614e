"""Streams and several cards, on a pretended CuPy whose arrays are never touched."""

import contextlib
import ctypes
import sys
import types

import numpy as np
import pytest
from bkma import _call, _frameworks

DLPACK_CUDA, DLPACK_MANAGED = 2, 13


def capsule_on(values, device_type, device):
    """NumPy's capsule, relabelled. A DLTensor starts with a pointer and those two integers."""
    capsule = values.__dlpack__()
    address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )(capsule, b"dltensor")
    (ctypes.c_int32 * 2).from_address(address + 8)[:] = device_type, device
    return capsule


@pytest.fixture
def cupy(monkeypatch):
    current = [0]

    @contextlib.contextmanager
    def on_card(card):
        current.append(card)
        yield
        current.pop()

    class Array:
        def __init__(self, values, card, managed=False):
            self.values, self.managed = np.asarray(values), managed
            self.dtype, self.ndim = self.values.dtype, self.values.ndim
            self.device = types.SimpleNamespace(id=card)

        def astype(self, dtype):
            return Array(self.values.astype(dtype), current[-1])

        def __dlpack__(self, stream):
            # Before version 14, CuPy gives all managed memory the number 0.
            where = (DLPACK_MANAGED, 0) if self.managed else (DLPACK_CUDA, self.device.id)
            return capsule_on(self.values, *where)

    streams = {0: 100, 1: 101}
    module = types.SimpleNamespace(
        ndarray=Array,
        empty_like=lambda like, dtype: Array(np.empty_like(like.values, dtype), current[-1]),
        cuda=types.SimpleNamespace(
            get_current_stream=lambda: types.SimpleNamespace(ptr=streams[current[-1]])
        ),
    )
    monkeypatch.setitem(sys.modules, "cupy", module)
    monkeypatch.setattr(_frameworks, "OnCard", on_card)
    return module


def launch(x, weights, out=None):
    """The card, the stream, and the streams to wait for, that a call would give the library."""
    seen = []
    call = _call.Call(x, out, _call.ALL_FLOATS)
    call.coefficients("weights", weights)
    step = types.SimpleNamespace(
        run=lambda _, output, axis, stream, foreign: seen.extend([output.device, stream, foreign])
    )
    call.run(step, 0)
    return seen


@pytest.mark.parametrize("managed", [False, True])
@pytest.mark.parametrize("weights", [[1.0], [1]], ids=["floats", "integers"])
def test_a_call_on_the_second_card_stays_there(cupy, managed, weights):
    assert launch(cupy.ndarray([1.0], 1, managed), cupy.ndarray(weights, 1)) == [1, 101, []]


def test_managed_memory_of_another_card_is_named_as_such(cupy):
    with pytest.raises(ValueError, match="weights is on CUDA device 1, but x is on CUDA device 0"):
        launch(cupy.ndarray([1.0], 0), cupy.ndarray([1.0], 1, managed=True))


@pytest.mark.parametrize("other_stream", [0, 7], ids=["default", "side"])
def test_a_call_waits_for_the_stream_of_another_frameworks_array(cupy, monkeypatch, other_stream):
    class Other(cupy.ndarray):
        pass

    class OtherFramework(_frameworks.CuPy):
        def stream(self, array):
            return other_stream

    monkeypatch.setitem(_frameworks._BY_TYPE, Other, OtherFramework())
    own, other = cupy.ndarray([1.0], 0), Other([1.0], 0)
    assert launch(own, other) == [0, 100, [other_stream]]
    assert launch(other, [1], out=own) == [0, 100, [other_stream]]
    assert launch(own, [1], out=other) == [0, other_stream, [100]]
