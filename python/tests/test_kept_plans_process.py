"""Kept plans with threads, forks and signals."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import bkma
import numpy as np
import pytest
import torch
from test_kept_plans import appearance, draw, hits, no_plans  # noqa: F401
from test_process import alarm, ones, run_script  # noqa: F401


def test_threads_never_share_a_running_plan(draw):  # noqa: F811
    problems = [(draw(4, 600), draw(600, middle=4)) for _ in range(4)]
    before = hits()

    def work(x, diag):
        expected = appearance(bkma.solve_tridiagonal.__wrapped__(1, diag, 1, x, check=False))
        for turn in range(300):
            assert appearance(bkma.solve_tridiagonal(1, diag, 1, x, check=False)) == expected
            if turn % 100 == 99:
                bkma.clear_plans()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, *zip(*problems, strict=True)))
    finally:
        sys.setswitchinterval(interval)
    assert hits() > before


def test_a_plan_serves_one_number_of_threads_and_one_process():
    script = """
        import ctypes, os
        import bkma, numpy as np

        def served():
            before = bkma.cumsum._plans.hits
            assert (bkma.cumsum(np.ones((64, 1000)))[:, -1] == 1000).all()
            return bkma.cumsum._plans.hits - before

        seen = [served(), served()]
        ctypes.CDLL("libgomp.so.1").omp_set_num_threads(3)
        seen += [served(), served()]
        if os.fork() == 0:
            print(*seen, served(), served(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_script(script) == "0 1 0 1 0 1"


def test_ctrl_c_stops_a_kept_plan(alarm):  # noqa: F811
    def interrupt_once_written(*_):
        if out[0] != 0:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    # Calls get longer until one lasts long enough for the handler to run inside it.
    for length in 2 ** np.arange(14, 28):
        out = torch.zeros(length)
        bkma.correlate1d(ones(length), ones(2**12), out=out)
        out.numpy()[:], before = 0, hits()
        with pytest.raises(KeyboardInterrupt) as raised:
            alarm(interrupt_once_written)
            bkma.correlate1d(ones(length), ones(2**12), out=out)
            signal.pause()
        assert (hits(), out._version) == (before + 1, 2)
        if "out is partly written" in str(raised.value):
            return
    pytest.fail("no call was stopped")
