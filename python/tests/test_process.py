"""Threads, forks, signals and Python's exit."""

import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import bkma
import numpy as np
import pytest
import torch
from support import host


def run_script(script):
    """Returns what it printed. It must end well, and complain of nothing."""
    command = [sys.executable, "-W", "ignore", "-c", textwrap.dedent(script)]
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_calls_from_several_threads_keep_their_results_and_errors_apart(place):
    def work(thread):
        for turn in range(8):
            x = place.put(np.full((8, 5000), float(thread + turn)))
            if thread == 0:
                with pytest.raises(np.linalg.LinAlgError):
                    bkma.solve_tridiagonal(0, 0, 0, x, out=x)
            else:
                bkma.cumsum(bkma.solve_tridiagonal(0, 2, 0, x, out=x), out=x)
                assert (host(x) == np.arange(1, 5001) * (thread + turn) / 2).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


BEFORE_THE_FORK = {
    "bkma": "total(1)",
    "another library": "import bkma; other_library()",
    "another library, with bkma not yet imported": "other_library()",
}


@pytest.mark.parametrize("before", BEFORE_THE_FORK.values(), ids=BEFORE_THE_FORK)
def test_forked_workers_run_after_openmp_did(before):
    script = f"""
        import ctypes, multiprocessing
        import numpy as np

        def other_library():
            nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
            ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 2, 0)

        def total(value):
            import bkma
            return int(bkma.cumsum(np.full((64, 1000), float(value)))[:, -1].sum())

        {before}
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map_async(total, [1, 2, 3]).get(60))
    """
    assert run_script(script) == "[64000, 128000, 192000]"


DAEMONS = {
    "short calls": "x, weights = np.ones(100), [1]",
    "one long call": "x, weights = np.ones((64, 100_000)), np.ones(100_000)",
    "tensors": "import torch; x, weights = torch.ones(100), torch.ones(3, dtype=int)",
}


@pytest.mark.parametrize("arrays", DAEMONS.values(), ids=DAEMONS)
def test_python_ends_well_while_daemon_threads_call(arrays):
    script = f"""
        import threading, time
        import bkma, numpy as np
        {arrays}

        def work():
            while True:
                result = bkma.correlate1d(x, weights)

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        last = SlowToGo()
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
    """
    assert run_script(script) == ""


def test_an_exit_handler_may_still_use_a_daemon_thread():
    script = """
        import atexit, threading
        go = threading.Event()
        worker = threading.Thread(
            target=lambda: go.wait() and print(bkma.cumsum([1.0, 2])), daemon=True
        )
        atexit.register(lambda: (go.set(), worker.join()))
        import bkma
        worker.start()
    """
    assert run_script(script) == "[1. 3.]"


@pytest.fixture
def alarm():
    """Sets a handler, and has it run every 50 ms. A real Ctrl-C would also stop pytest."""
    before = signal.getsignal(signal.SIGALRM)

    def start(handler):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)

    yield start
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def once_in_the_library(exception):
    """A handler that raises once, when the call has reached its compiled part."""

    def handler(_, frame):
        if frame.f_code.co_name == "run_into":
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise exception

    return handler


def ones(*shape):
    return np.broadcast_to(np.float32(1), shape)


# Each would take from many seconds to hours. The last element of `out` is among the last written.
LONG_CALLS = {
    "many lines": (
        (4000, 4000),
        lambda out: bkma.correlate1d(ones(4000, 4000), ones(10**5), out=out),
    ),
    "one line": ((10**6,), lambda out: bkma.correlate1d(ones(10**6), ones(10**6), out=out)),
    "a layer": (
        (4, 10**6),
        lambda out: bkma.conv1d(ones(2, 10**6), ones(4, 2, 10**5), padding="same", out=out),
    ),
}


@pytest.mark.parametrize(("shape", "call"), LONG_CALLS.values(), ids=LONG_CALLS)
def test_ctrl_c_stops_a_call_and_says_that_out_is_partly_written(alarm, shape, call):
    out = torch.zeros(shape)
    alarm(once_in_the_library(KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt, match="out is partly written"):
        call(out)
    assert out.flatten()[-1] == 0
    assert out._version == 1
    assert bkma.cumsum([1.0, 2]).tolist() == [1, 3]


def test_ctrl_c_without_out_says_that_nothing_changed(alarm):
    alarm(once_in_the_library(KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt, match="changed none of its arguments"):
        bkma.correlate1d(ones(10**6), ones(10**6))


def test_any_handlers_exception_stops_a_call(alarm):
    alarm(once_in_the_library(TimeoutError))
    with pytest.raises(TimeoutError) as raised:
        bkma.correlate1d(ones(10**6), ones(10**6), out=np.empty(10**6, np.float32))
    assert "out is partly written" in raised.value.__notes__[0]


def test_a_handler_that_returns_lets_the_call_finish(alarm):
    out, midway = np.zeros(0, np.float32), []

    def handler(*_):
        if out.size and out[0] != 0 and out[-1] == 0:
            midway.append(bkma.cumsum([1.0, 2]).tolist())

    alarm(handler)
    # Calls get longer until one lasts long enough for the handler to run inside it.
    for length in 2 ** np.arange(14, 25):
        out = np.zeros(length, np.float32)
        bkma.correlate1d(ones(length), ones(2**14), out=out)
        assert (out == 2**14).all()
        if midway:
            break
    assert midway[0] == [1, 3]
