"""Prints what a small repeated call costs the host, in bkma and in PyTorch."""

import argparse
import statistics
import time

import bkma
import scipy.signal
import torch
import torch.nn.functional as F

from .rows import Work

# The card's queue holds this many calls, so the host never waits for the card inside a batch.
CALLS_IN_A_BATCH = 100


def microseconds(runs: dict[str, Work], on_gpu: bool, batches: int) -> dict[str, float]:
    """The runs take turns, so that a change in the machine's speed meets them all."""
    samples: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(batches):
        for name, run in runs.items():
            run()
            if on_gpu:
                torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(CALLS_IN_A_BATCH):
                run()
            samples[name].append(1e6 * (time.perf_counter() - start) / CALLS_IN_A_BATCH)
    return {name: statistics.median(times) for name, times in samples.items()}


def calls(device: str, batch: int, length: int) -> dict[str, Work]:
    x, weight = torch.rand(batch, 1, length, device=device), torch.rand(1, 1, 3, device=device)
    out, shorter = torch.empty_like(x), x.new_empty(batch, 1, length - 2)
    sos = scipy.signal.butter(4, 0.2, output="sos")
    sos_beside_x = torch.as_tensor(sos, device=device)
    torch.testing.assert_close(bkma.conv1d(x, weight), F.conv1d(x, weight), atol=1e-2, rtol=0)

    def planning_each_time() -> None:
        bkma.clear_plans()
        bkma.conv1d(x, weight)

    return {
        "PyTorch conv1d": lambda: F.conv1d(x, weight),
        "bkma conv1d": lambda: bkma.conv1d(x, weight),
        "bkma conv1d, into out": lambda: bkma.conv1d(x, weight, out=shorter),
        "bkma conv1d, with no kept plan": planning_each_time,
        "PyTorch conv1d, padding=1": lambda: F.conv1d(x, weight, padding=1),
        "bkma conv1d, padding=1": lambda: bkma.conv1d(x, weight, padding=1),
        # PyTorch has no such filter, so its running sum stands for a recurrence along each line.
        "PyTorch cumsum": lambda: torch.cumsum(x, -1),
        "bkma cumsum": lambda: bkma.cumsum(x),
        "bkma sosfilt, sos in NumPy": lambda: bkma.sosfilt(sos, x),
        "bkma sosfilt, sos in NumPy, into out": lambda: bkma.sosfilt(sos, x, out=out),
        "bkma sosfilt, sos beside x": lambda: bkma.sosfilt(sos_beside_x, x),
        "PyTorch empty_like": lambda: torch.empty_like(x),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m benchmarks.peers.host_time", description=__doc__)
    parser.add_argument("device", choices=["cuda", "cpu"])
    parser.add_argument("--batches", type=int, default=50, help="the median is of this many")
    arguments = parser.parse_args()
    on_gpu = arguments.device == "cuda"
    # On the CPU the host also does the work, so there is almost none.
    batch, length = (1024, 512) if on_gpu else (1, 16)
    name = torch.cuda.get_device_name() if on_gpu else "CPU"
    print(f"{name}, PyTorch {torch.__version__}, FP32 ({batch}, 1, {length}): microseconds a call")
    runs = calls(arguments.device, batch, length)
    for work, cost in microseconds(runs, on_gpu, arguments.batches).items():
        print(f"{cost:8.2f}  {work}")


if __name__ == "__main__":
    main()
