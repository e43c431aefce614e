"""Convolutions, shifts, scans and solves along any axis, at the speed of a memory copy.

Each function takes a NumPy, PyTorch, CuPy or JAX array with any strides. It runs on that array's
device and on its framework's current stream, with the GIL released. With ``out=x`` it works in
place; without ``out`` it returns a new array of the same kind. Coefficients may be numbers, lists,
arrays on that device, or small arrays on the host.
"""

from . import _exit as _exit
from ._convolution import conv1d, convolve1d, correlate1d
from ._interpolation import shift, spline_filter1d
from ._plans import clear_plans
from ._recurrences import cumsum, linear_recurrence, solve_tridiagonal, sosfilt

__all__ = [
    "clear_plans",
    "conv1d",
    "convolve1d",
    "correlate1d",
    "cumsum",
    "linear_recurrence",
    "shift",
    "solve_tridiagonal",
    "sosfilt",
    "spline_filter1d",
]
