"""C++ operators that are given as text."""

import bkma
import numpy as np
import pytest
import torch
from bkma import cpp
from support import Shifted, cases, check, exact, host, looped, one_a_line

TEXT = """
#include <bkma/bkma.hpp>
#include <cmath>

struct linear_shift {
  static constexpr bkma::index width = 2;
  struct on_line {
    bkma::index offset;
    double fraction;
    BKMA_FN double operator()(auto window, bkma::index) const {
      return (1 - fraction) * window[0] + fraction * window[1];
    }
  };
  BKMA_FN on_line prepare(bkma::line_info, double shift) const {
    return {static_cast<bkma::index>(std::floor(-shift)), -shift - std::floor(-shift)};
  }
};

struct flux {
  bkma::index reach = 1;
  BKMA_FN element operator()(auto old, bkma::index i, bkma::line<float> speed, double& moved,
                             std::int32_t& visits) const {
    moved = speed[i + 1] * old[i + 1];
    visits += 1;
    return old[i - 1];
  }
};

struct average {
  double weight = 0.5;
  bkma::fading fades{53};
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& mean, double x, bkma::index) const {
    return mean += weight * (x - mean);
  }
};

struct largest {
  BKMA_FN element start() const { return -HUGE_VAL; }
  BKMA_FN void step(element& most, element x, bkma::index) const { most = std::fmax(most, x); }
  BKMA_FN element combine(element a, element b) const { return std::fmax(a, b); }
  BKMA_FN void finish(element most, element& result) const { result = most; }
};

struct reversed_softmax {
  BKMA_FN void operator()(auto& team, bkma::span<element> line, bkma::span<element> powers) const {
    const bkma::index n = line.size();
    team.loop(n, [&](bkma::index i) { powers[i] = std::exp(line[n - 1 - i]); });
    const element total = team.sum(n, [&](bkma::index i) { return powers[i]; });
    team.loop(n, [&](bkma::index i) { line[i] = powers[i] / total; });
  }
};

struct copies_its_state {
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double sum, double x, bkma::index) const { return sum += x; }
};
"""
ROW_SUMS = """
struct row_sums {
  BKMA_FN void operator()(auto& team, bkma::index item, bkma::span<const double> row,
                          double& result) const {
    const double total = team.sum(row.size(), [&](bkma::index i) { return row[i]; });
    team.once([&] { result = total + item; });
  }
};
"""


def operator(name):
    return cpp.Operator(TEXT, name)


def doubles(count):
    return ((random, x.astype(np.float64), axis) for random, x, axis in cases(count))


def test_a_map_with_a_window_for_each_line(place):
    for random, x, axis in doubles(30):
        shift = random.uniform(-50, 50, one_a_line(x.shape, axis))
        old, k = Shifted(x, axis, "wrap"), np.floor(-shift).astype(int)
        given = cpp.per_line(place.coefficients(random, shift))
        check(
            place,
            random,
            x,
            lambda x, out: cpp.map(
                operator("linear_shift"), x, given, axis=axis, mode="wrap", out=out
            ),
            (1 + shift + k) * old[k] - (shift + k) * old[k + 1],
        )


def test_operands_are_read_written_and_updated(place):
    random = np.random.default_rng(0)
    x, speed = random.normal(size=(9, 40)), random.normal(size=40).astype(np.float32)
    moved, visits = place.put(np.zeros_like(x)), place.put(np.zeros(x.shape, np.int32))
    speeds = cpp.neighbours(place.put(speed), "constant", 3)
    for _ in range(3):
        result = cpp.map(
            operator("flux"),
            place.put(x),
            speeds,
            cpp.point_output(moved),
            cpp.point_update(visits),
        )
    old = Shifted(x, -1, "reflect")
    np.testing.assert_array_equal(exact(result), old[-1])
    np.testing.assert_allclose(exact(moved), np.append(speed[1:], 3) * old[1])
    assert (exact(visits) == 3).all()
    assert not isinstance(moved, torch.Tensor) or moved._version >= 3


@pytest.mark.parametrize("shape", [(20, 90), (1, 30_000), (30_000, 3)])
def test_sweeps_that_fade_run_alone_and_in_a_chain(each_device, shape):
    def both_ways(y):
        y = cpp.sweep(operator("average"), y, axis=axis)
        return bkma.map(
            lambda u: u[1] - u[0],
            cpp.sweep(operator("average"), y, axis=axis, reverse=True),
            axis=axis,
        )

    def step(mean, x):
        return ((mean + x) / 2,) * 2

    x, axis = np.random.default_rng(0).normal(size=shape), int(np.argmax(shape))
    forward = looped(step, 0.0, x, axis=axis)[0]
    old = Shifted(looped(step, 0.0, forward, axis=axis, reverse=True)[0], axis, "reflect")
    for result in both_ways(each_device.put(x)), bkma.chain(both_ways, each_device.put(x)):
        np.testing.assert_allclose(exact(result), old[1] - old[0], atol=1e-14)


def test_a_reduce_writes_its_operands(place):
    for random, x, axis in doubles(20):
        most = place.put(np.zeros(np.delete(x.shape, axis)))
        cpp.reduce(operator("largest"), place.scatter(random, x), cpp.line_output(most), axis=axis)
        np.testing.assert_array_equal(exact(most), x.max(axis))


def test_a_for_each_has_its_lines_and_scratch(place):
    for random, x, axis in doubles(30):
        powers = np.exp(np.flip(x, axis))
        room = cpp.scratch(x.dtype, x.shape[axis])
        check(
            place,
            random,
            x,
            lambda x, out: cpp.for_each(operator("reversed_softmax"), x, room, axis=axis, out=out),
            powers / powers.sum(axis, keepdims=True),
        )


def test_a_for_each_runs_on_numbered_items(place):
    rows = np.random.default_rng(0).normal(size=(300, 17))
    sums = place.put(np.zeros(300))
    cpp.for_each(
        cpp.Operator(ROW_SUMS, "row_sums"),
        300,
        cpp.whole_line(place.put(rows)),
        cpp.line_output(sums),
    )
    np.testing.assert_allclose(exact(sums), rows.sum(1) + np.arange(300))


def test_text_may_come_from_a_file_that_windows_saved(each_device):
    saved = cpp.Operator("\ufeff" + TEXT.lstrip().replace("\n", "\r\n"), "average")
    assert exact(cpp.sweep(saved, each_device.put([2.0, 5]))).tolist() == [1, 3]


def test_a_mistake_in_the_text_gets_the_compilers_message(each_device):
    x = each_device.put(np.ones(3))
    with pytest.raises(bkma.CompileError, match=r"operator(:|\()2\b.*missing"):
        cpp.map(cpp.Operator("\nstruct op { missing value; };", "op"), x)
    with pytest.raises(bkma.CompileError, match="must take its state as"):
        cpp.sweep(operator("copies_its_state"), x)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: operator("a; int b"), ValueError, "name of a struct"),
        (lambda x: cpp.Operator(" " * 2**21, "a"), ValueError, "2\\^20"),
        (lambda x: cpp.Operator('#include "mine.hpp"', "a"), ValueError, "put its text"),
        (lambda x: cpp.map(TEXT, x), TypeError, "Operator"),
        (lambda x: cpp.map(operator("flux"), x, x), TypeError, "must say what it is"),
        (lambda x: cpp.map(operator("flux"), x, cpp.scratch("f4", 1)), TypeError, "does not take"),
        (
            lambda x: cpp.reduce(operator("largest"), x, cpp.line_output([0.0])),
            ValueError,
            "no array",
        ),
        (
            lambda x: cpp.reduce(operator("largest"), x, cpp.line_output(x[:, 0])),
            ValueError,
            "overlaps",
        ),
        (lambda x: cpp.map(operator("flux"), x, out=x.astype("f4")), TypeError, "gives float32"),
    ],
)
def test_mistakes(call, error, words):
    x = np.ones((2, 3))
    with pytest.raises(error, match=words):
        call(x)
    assert (x == 1).all()


def test_a_window_is_set_when_the_operator_runs(each_device):
    source = """
    struct ends : window_at_run_time {
      BKMA_FN element operator()(auto old, index) const { return old[width - 1] - old[0]; }
    };
    struct fixed {
      BKMA_FN element operator()(auto old, index i) const { return old[i]; }
    };
    """
    x = np.random.default_rng(0).normal(size=50)
    given, ends = each_device.put(x), bkma.cpp.Operator(source, "ends")
    for offset, width in (-3, 2), (1, 20):
        found = bkma.cpp.map(ends, given, mode="wrap", window=(offset, width))
        np.testing.assert_array_equal(
            host(found), np.roll(x, 1 - offset - width) - np.roll(x, -offset)
        )
    with pytest.raises(ValueError, match="window_at_run_time"):
        bkma.cpp.map(bkma.cpp.Operator(source, "fixed"), given, window=(0, 1))
