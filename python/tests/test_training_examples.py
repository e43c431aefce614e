"""The two programs of examples/training do what they claim."""

import math
import runpy
from pathlib import Path

import jax
import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "training"


def test_the_language_model_trains_as_its_twin_does(device):
    example = runpy.run_path(EXAMPLES / "language_model.py")
    ours, twin = (
        example["train"](example[mixed], device, batch=4, length=128, width=32, steps=60).losses
        for mixed in ("mixed_by_bkma", "mixed_by_pytorch")
    )
    assert ours[-1] < 0.5 * math.log(example["SYMBOLS"])
    np.testing.assert_allclose(ours, twin, atol=2e-3)


def test_gradient_descent_finds_the_amplitude():
    example = runpy.run_path(EXAMPLES / "vlasov_inverse.py")
    history = example["field_history"]
    assert example["recovered_amplitude"](history(0.3), 0.02) == pytest.approx(0.3, abs=1e-4)
    with jax.enable_x64(True):
        slope = jax.grad(lambda amplitude: history(amplitude)[-1, 5])(0.3)
        change = history(0.3 + 1e-6)[-1, 5] - history(0.3 - 1e-6)[-1, 5]
        assert slope.item() == pytest.approx(change.item() / 2e-6, rel=1e-6)
