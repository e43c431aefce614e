"""Stencils, scans and solves along any axis, at the speed of a memory copy.

Write the mathematics of one line as a Python function for `map`, `sweep` or `reduce`, or call one
of the built-in operators.

Each function takes a NumPy, PyTorch, CuPy or JAX array with any strides. It runs on that array's
device and on its framework's current stream, with the GIL released. With ``out=x`` it works in
place; without ``out`` it returns a new array of the same kind. Coefficients and operands may be
numbers, lists, arrays on that device, or small arrays on the host. PyTorch and JAX can
differentiate, batch and compile the calls.
"""

import importlib as _importlib

from . import _exit as _exit
from . import _native, cpp
from ._boxes import maximum_filter1d, minimum_filter1d, uniform_filter1d
from ._chain import chain
from ._config import get_num_threads, set_num_threads, show_config
from ._convolution import conv1d, convolve1d, correlate1d
from ._explain import Explanation, explain
from ._gaussian import gaussian_filter, gaussian_filter1d
from ._interpolation import shift, spline_filter1d
from ._jit.headers import CompileError
from ._patterns import map as map
from ._patterns import reduce as reduce
from ._patterns import sweep
from ._plans import clear_plans
from ._recurrences import cumsum, linear_recurrence, sosfilt
from ._reduce_windows import reduce_windows
from ._resampling import decimate, resample_poly
from ._rolling import ffill, rolling
from ._signal import lfilter
from ._solves import solve_banded, solve_tridiagonal
from ._splines import interpolate
from ._zero_phase import sosfiltfilt


def __getattr__(name: str) -> object:
    """`bkma.torch` imports PyTorch, and so waits until it is used."""
    if name != "torch":
        raise AttributeError(f"module 'bkma' has no attribute {name!r}")
    return _importlib.import_module("bkma.torch")


__version__ = _native.version

# `map` and `reduce` are left out, so that `from bkma import *` does not hide those of Python.
__all__ = [
    "CompileError",
    "Explanation",
    "chain",
    "clear_plans",
    "conv1d",
    "convolve1d",
    "correlate1d",
    "cpp",
    "cumsum",
    "decimate",
    "explain",
    "ffill",
    "gaussian_filter",
    "gaussian_filter1d",
    "get_num_threads",
    "interpolate",
    "lfilter",
    "linear_recurrence",
    "maximum_filter1d",
    "minimum_filter1d",
    "reduce_windows",
    "resample_poly",
    "rolling",
    "set_num_threads",
    "shift",
    "show_config",
    "solve_banded",
    "solve_tridiagonal",
    "sosfilt",
    "sosfiltfilt",
    "spline_filter1d",
    "sweep",
    "uniform_filter1d",
]
