"""Seeded random cases, in any framework's memory and with any strides."""

import os

import numpy as np
import torch

CASES = int(os.environ.get("BKMA_TEST_CASES", "60"))


class Place:
    def __init__(self, name):
        self.name = name

    def put(self, values):
        values = np.array(values, order="C")
        if self.name == "cupy":
            import cupy

            return cupy.asarray(values)
        if self.name == "numpy":
            return values
        return torch.from_numpy(values).to("cuda" if self.name == "torch-cuda" else "cpu")

    def scatter(self, random, values):
        """Often dense; else permuted, padded, misaligned, or reversed where that is possible."""
        if random.random() < 0.5 or values.ndim == 0:
            return self.put(values)
        order = random.permutation(values.ndim)
        steps = random.choice([1, 1, 2] if "torch" in self.name else [1, 1, 2, -1], values.ndim)
        inner = values.transpose(order)
        part = tuple(
            slice(1, 1 + n * step, step) if step > 0 else slice(n, 0, -1)
            for n, step in zip(inner.shape, steps.tolist(), strict=True)
        )
        memory = np.full(
            [n * abs(step) + 2 for n, step in zip(inner.shape, steps, strict=True)],
            np.nan,
            values.dtype,
        )
        memory[part] = inner
        seen = self.put(memory)[part]
        back = np.argsort(order).tolist()
        return seen.permute(back) if "torch" in self.name else seen.transpose(back)

    def coefficients(self, random, values):
        values = np.asarray(values)
        return [values.tolist(), values, self.scatter(random, values)][random.integers(3)]


def host(array):
    if isinstance(array, torch.Tensor):
        return array.detach().cpu().double().numpy()
    return np.asarray(array.get() if hasattr(array, "get") else array, np.float64)


def exact(array):
    """On the host, with its own dtype."""
    if isinstance(array, torch.Tensor):
        return array.cpu().numpy()
    return np.asarray(array.get() if hasattr(array, "get") else array)


MODES = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "wrap": "wrap",
    "constant": "constant",
}


class Shifted:
    """What a map's function is given, for all the points at once."""

    def __init__(self, x, axis, mode, cval=0):
        self.x, self.axis, self.mode, self.cval = x, axis, mode, cval

    def __getitem__(self, offset):
        if isinstance(offset, slice):
            return [self[k] for k in range(offset.start, offset.stop)]
        x, reach = self.x, int(np.max(np.abs(offset)))
        widths = np.zeros((x.ndim, 2), int)
        widths[self.axis] = reach
        filled = {"constant_values": self.cval} if self.mode == "constant" else {}
        places = np.indices(x.shape)[self.axis] + reach + offset
        return np.take_along_axis(np.pad(x, widths, MODES[self.mode], **filled), places, self.axis)


def looped(step, state, x, *operands, axis, reverse=False):
    """A sweep's results and its last state, for all the lines at once."""
    lines = [np.moveaxis(each, axis, 0) for each in np.broadcast_arrays(x, *operands)]
    results = np.empty(lines[0].shape)
    for i in range(len(results))[:: -1 if reverse else 1]:
        state, results[i] = step(state, *(each[i].astype(np.float64) for each in lines))
    return np.moveaxis(results, 0, axis), state


def cases(count=CASES):
    """Gives (random, x, axis). A failure's traceback shows the seed."""
    for seed in range(count):
        random = np.random.default_rng(seed)
        length = random.choice(
            [1, 2, 3, 16, 64, *random.integers([4, 41, 400, 2500], [40, 400, 2500, 40000])]
        )
        shape = []
        for _ in range(random.integers(3)):
            shape.append(
                min(
                    random.choice([1, 2, 3, 16, 37, 64]),
                    max(1, 80000 // int(np.prod([length, *shape]))),
                )
            )
        axis = int(random.integers(len(shape) + 1))
        shape.insert(axis, length)
        print("seed", seed, "shape", shape, "axis", axis)
        x = random.uniform(-1, 1, shape).astype(random.choice([np.float64, np.float32]))
        yield random, x, axis - len(shape) * int(random.integers(2))


def check(place, random, x, operator, expected, roundings=200):
    """`operator(x, out)` gives `expected`: in place, into another array, or into a new one."""
    given = place.scatter(random, x)
    out = [given, place.scatter(random, np.zeros_like(x)), None][random.integers(3)]
    result = operator(given, out)
    assert type(result) is type(given)
    assert result.dtype == given.dtype
    assert out is None or result is out
    scale = np.nanmax(np.abs(expected), initial=1)
    np.testing.assert_allclose(
        host(result), expected, rtol=0, atol=roundings * scale * np.finfo(x.dtype).eps
    )
    if out is not given:
        np.testing.assert_array_equal(host(given), x)


def by_line(function, axis, *arrays):
    lines = [
        np.moveaxis(each, axis, -1).astype(np.float64) for each in np.broadcast_arrays(*arrays)
    ]
    result = np.empty(lines[0].shape)
    for at in np.ndindex(result.shape[:-1]):
        result[at] = function(*(each[at] for each in lines))
    return np.moveaxis(result, -1, axis)


def one_a_line(shape, axis):
    return tuple(1 if k == axis % len(shape) else n for k, n in enumerate(shape))


def leaves_on(device, *shapes, seed=0, dtype=torch.float64):
    """Random tensors that require gradients."""
    random = torch.Generator().manual_seed(seed)
    made = [torch.randn(shape, generator=random, dtype=dtype) for shape in shapes]
    return [each.to(device).requires_grad_() for each in made]


def check_gradients(function, inputs, twice=False):
    """Against finite differences: backwards, and if asked, forwards and backwards again."""
    torch.manual_seed(0)
    options = {"fast_mode": True, "atol": 1e-6, "rtol": 1e-5}
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=twice, **options)
    assert not twice or torch.autograd.gradgradcheck(function, inputs, **options)


def check_like(function, reference, inputs, tolerance=1e-10):
    """The results and the gradients agree with those of plain PyTorch in double precision."""
    exact = [
        each.detach().to(torch.promote_types(each.dtype, torch.float64)).requires_grad_()
        for each in inputs
    ]
    results, expected = (
        each if isinstance(each, tuple) else (each,)
        for each in (function(*inputs), reference(*exact))
    )
    torch.manual_seed(1)
    cotangents = [torch.randn_like(each) for each in results]
    wide = [g.to(each.dtype) for g, each in zip(cotangents, expected, strict=True)]
    found = [*results, *torch.autograd.grad(results, inputs, cotangents)]
    wanted = [*expected, *torch.autograd.grad(expected, exact, wide)]
    for own, right in zip(found, wanted, strict=True):
        scale = max(right.detach().abs().max().item(), 1) if right.numel() else 1
        torch.testing.assert_close(own.to(right.dtype), right, rtol=0, atol=tolerance * scale)


def stepped(a, x, axis=-1, h=0):
    """A linear recurrence, by a loop."""
    results = []
    for factor, value in zip(a.expand_as(x).unbind(axis), x.unbind(axis), strict=True):
        results.append(h := factor * h + value)
    return torch.stack(results, axis)
