"""Lets Python end while a daemon thread is calling the package.

Python ends such a thread when it next asks for the GIL, which aborts the process if the thread is
inside PyTorch or JAX, as it is during parts of a call. So it is first brought to a safe place.
"""

import atexit

from ._native import stop_other_threads


class _AfterExitHandlers:
    """An exit handler may still need those threads. Python drops the handlers after all ran."""

    _exiting = False

    def __call__(self) -> None:
        self._exiting = True

    def __del__(self) -> None:
        # multiprocessing also drops them, unrun, when it starts a worker.
        if self._exiting:
            stop_other_threads()


atexit.register(_AfterExitHandlers())
