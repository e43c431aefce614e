"""How long a call takes on a device, and the least that it could take."""

import statistics
import time
from typing import Any

import torch

from ..peers.rows import Work

MOST_SAMPLES = 5
# A slow call gets fewer samples: none starts once the earlier ones add up to this.
ENOUGH_SECONDS = 0.3


class Device:
    def __init__(self, kind: str, array_bytes: int) -> None:
        self.kind = kind
        self.is_gpu = kind == "cuda"
        self.array_bytes = array_bytes
        self._copied = torch.rand(array_bytes // 4, dtype=torch.float32, device=kind)
        self._copy = torch.zeros_like(self._copied)
        self.fp32_flops = self._measure_fp32_flops()

    def name(self) -> str:
        if self.is_gpu:
            return str(torch.cuda.get_device_name())
        return f"{torch.get_num_threads()} threads"

    def median_seconds(self, run: Work, reset: Work) -> float:
        """`reset` comes before each sample, and is not timed.

        A GPU is still busy with it while the host prepares `run`, as it would be in a program.
        """
        samples = [self._sample(run, reset)]
        while len(samples) < MOST_SAMPLES and sum(samples) < ENOUGH_SECONDS:
            samples.append(self._sample(run, reset))
        return statistics.median(samples)

    def measure_bandwidth(self) -> float:
        """The bytes that a copy reads and writes in a second."""
        return 2 * int(self._copy.nbytes) / self.median_seconds(self.copy, self.copy)

    def limit_seconds(self, bytes_moved: float, flops: float, dtype: Any) -> float:
        """The time to move the bytes or to do the arithmetic, whichever is longer.

        The copy is timed again for each call, so that a change in the machine's load falls on both.
        """
        # An FP64 matrix product would measure a GPU's tensor cores. Without them, data-centre
        # cards and CPUs have half of FP32's rate. BF16 is computed in FP32.
        rate = self.fp32_flops / 2 if dtype == torch.float64 else self.fp32_flops
        return max(bytes_moved / self.measure_bandwidth(), flops / rate)

    def copy(self) -> None:
        self._copy.copy_(self._copied)

    def _sample(self, run: Work, reset: Work) -> float:
        reset()
        if not self.is_gpu:
            start = time.perf_counter()
            run()
            return time.perf_counter() - start
        first, last = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        first.record()
        run()
        last.record()
        last.synchronize()
        return float(first.elapsed_time(last)) / 1000

    def _measure_fp32_flops(self) -> float:
        """The rate of a large matrix product, without tensor cores."""
        torch.backends.cuda.matmul.allow_tf32 = False
        side = 4096 if self.is_gpu else 1024
        matrix = torch.rand((side, side), dtype=torch.float32, device=self.kind)

        def multiply() -> None:
            torch.mm(matrix, matrix)

        multiply()
        return 2 * side**3 / self.median_seconds(multiply, self.copy)
