"""Finds a plasma's initial perturbation from its electric field, by differentiating a simulation.

The distribution f(x, v) of electrons follows the Vlasov-Poisson equations. A time step shifts it
along x by v dt, and along v by the field times dt.
"""

from typing import Any

import bkma
import jax
import jax.numpy as jnp

WAVENUMBER, FASTEST, DT, STEPS = 0.5, 6.0, 0.2, 40
CELLS, SPEEDS = 32, 64
DX, DV = 2 * jnp.pi / WAVENUMBER / CELLS, 2 * FASTEST / SPEEDS


def field_of(f: Any) -> Any:
    """Solves dE/dx = 1 - density, on a line that wraps round."""
    modes = jnp.fft.rfft(f.sum(1) * DV)
    wavenumbers = WAVENUMBER * jnp.arange(1, len(modes))
    return jnp.fft.irfft(jnp.pad(1j * modes[1:] / wavenumbers, (1, 0)))


def field_history(amplitude: Any) -> Any:
    x, v = DX * jnp.arange(CELLS)[:, None], DV * (jnp.arange(SPEEDS) + 0.5) - FASTEST
    start = (1 + amplitude * jnp.cos(WAVENUMBER * x)) * jnp.exp(-v * v / 2) / jnp.sqrt(2 * jnp.pi)

    def step(f: Any, _: None) -> tuple[Any, Any]:
        f = bkma.shift(f, v * DT / 2 / DX, axis=0)
        field = field_of(f)
        f = bkma.shift(f, -field[:, None] * DT / DV, axis=1)
        return bkma.shift(f, v * DT / 2 / DX, axis=0), field

    return jax.lax.scan(step, start, length=STEPS)[1]


def recovered_amplitude(observed: Any, guess: float, descents: int = 40) -> float:
    @jax.jit
    def descend(amplitude: Any) -> Any:
        slope = jax.grad(lambda own: jnp.mean((field_history(own) - observed) ** 2))(amplitude)
        return amplitude - 2 * slope

    amplitude = jnp.asarray(guess)
    for _ in range(descents):
        amplitude = descend(amplitude)
    return float(amplitude)


if __name__ == "__main__":
    hidden = 0.3
    found = recovered_amplitude(field_history(hidden), guess=0.02)
    print(f"The amplitude was {hidden}, and gradient descent finds {found:.5f}.")
