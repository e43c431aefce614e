"""States that pass from call to call, packed sequences, and complex recurrences."""

import itertools

import bkma
import numpy as np
import pytest
import torch
from support import check_gradients, check_like, exact, leaves_on, stepped
from torch.nn import functional

SEQUENCES = np.array([[0, 0, 0, 1, 1, 1, 1, 1, 0, 2, 2, 2], [5] * 11 + [6]])
# Of a depthwise layer, and of one that is grouped and dilated.
LAYERS = [
    ((4, 1, 4), {"groups": 4, "activation": "silu"}),
    ((6, 2, 3), {"groups": 2, "dilation": 2}),
]


def pieces(sequences):
    ends = [0, *np.flatnonzero(np.diff(sequences)) + 1, len(sequences)]
    return [slice(*each) for each in itertools.pairwise(ends)]


def one_by_one(function, *arrays):
    """Gives each of `SEQUENCES` to the function alone. The arrays have the length last."""
    return torch.stack(
        [
            torch.cat([function(*(a[row, :, piece] for a in arrays)) for piece in pieces(own)], -1)
            for row, own in enumerate(SEQUENCES)
        ]
    )


@pytest.mark.parametrize(("shape", "layer"), LAYERS)
@pytest.mark.parametrize("is_packed", [False, True])
def test_convolving_in_pieces_equals_one_pass(place, shape, layer, is_packed):
    random = np.random.default_rng(0)
    x, weight = place.put(random.normal(size=(2, 4, 12))), place.put(random.normal(size=shape))
    sequences = place.put(SEQUENCES)

    def convolved(piece, **state):
        packing = {"seq_idx": sequences[:, piece]} if is_packed else {}
        return bkma.conv1d(x[..., piece], weight, padding="causal", **layer, **packing, **state)

    whole, state = exact(convolved(slice(None))), None
    # No sequence starts where a piece does, since a piece's first goes on from its `initial`.
    for piece in slice(0, 1), slice(1, 2), slice(2, 5), slice(5, 10), slice(10, 12):
        y, state = convolved(piece, initial=state, return_final=True)
        np.testing.assert_allclose(exact(y), whole[..., piece], atol=1e-13)


def test_a_final_state_is_taken_before_x_is_overwritten():
    x = np.arange(6.0).reshape(1, 6)
    y, final = bkma.conv1d(x, np.ones((1, 1, 3)), padding="causal", return_final=True, out=x)
    assert y is x
    assert (y.tolist(), final.tolist()) == ([[0, 1, 3, 6, 9, 12]], [[4, 5]])


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_decoding_a_recurrence_equals_one_pass(device, dtype):
    a, x = (each.detach() for each in leaves_on(device, (2, 30, 3), (2, 30, 3), dtype=dtype))
    a, state, results = a.sigmoid(), None, []
    for t in range(30):
        step = slice(t, t + 1)
        h, state = bkma.linear_recurrence(
            a[:, step], x[:, step], 1, initial=state, return_final=True
        )
        results.append(h)
    assert state.dtype == torch.promote_types(dtype, torch.float32)
    torch.testing.assert_close(torch.cat(results, 1), bkma.linear_recurrence(a, x, 1))


@pytest.mark.parametrize(("shape", "layer"), LAYERS)
def test_a_packed_convolution_equals_one_for_each_sequence(device, shape, layer):
    dilation = layer.get("dilation", 1)

    def plain(x, weight, bias):
        longer = functional.pad(x, (dilation * (shape[2] - 1), 0))
        y = functional.conv1d(longer, weight, bias, dilation=dilation, groups=layer["groups"])
        return functional.silu(y) if "activation" in layer else y

    check_like(
        lambda *each: bkma.conv1d(*each, padding="causal", seq_idx=SEQUENCES, **layer),
        lambda x, *others: one_by_one(lambda piece: plain(piece, *others), x),
        leaves_on(device, (2, 4, 12), shape, shape[:1]),
    )


@pytest.mark.usefixtures("many_threads")
def test_long_packed_lines_are_cut_into_pieces(device):
    sequences = (torch.rand(2, 30000, generator=torch.manual_seed(0)) < 0.2).cumsum(1).to(device)

    def plain(x, weight, bias):
        y = bias[:, None]
        for k in range(4):
            same = functional.pad(sequences, (k, -k), value=-1) == sequences
            y = y + weight[..., 3 - k] * same[:, None] * functional.pad(x, (k, -k))
        return functional.silu(y)

    check_like(
        lambda *each: bkma.conv1d(
            *each, padding="causal", seq_idx=sequences, groups=1, activation="silu"
        ),
        plain,
        leaves_on(device, (2, 1, 30000), (1, 1, 4), (1,)),
    )


@pytest.mark.parametrize("reverse", [False, True])
def test_a_packed_recurrence_equals_one_for_each_sequence(device, reverse):
    def plain(a, x):
        return stepped(a.flip(-1), x.flip(-1)).flip(-1) if reverse else stepped(a, x)

    check_like(
        lambda a, x: bkma.linear_recurrence(a.mT, x.mT, 1, reverse=reverse, seq_idx=SEQUENCES).mT,
        lambda a, x: one_by_one(plain, a, x),
        leaves_on(device, (2, 3, 12), (2, 3, 12)),
    )


@pytest.mark.parametrize("operator", ["recurrence", *range(len(LAYERS))])
def test_not_even_an_infinity_crosses_between_sequences(device, operator):
    shape, layer = LAYERS[0 if operator == "recurrence" else operator]
    x, a, weight, bias = leaves_on(device, (2, 4, 12), (2, 4, 12), shape, shape[:1])
    with torch.no_grad():
        x[0, :, 3:8] = torch.inf
    if operator == "recurrence":
        inputs, y = [x, a], bkma.linear_recurrence(a, x, seq_idx=SEQUENCES)
    else:
        inputs, y = [x], bkma.conv1d(x, weight, bias, padding="causal", seq_idx=SEQUENCES, **layer)
    for found in y, *torch.autograd.grad(y, inputs, y.detach()):
        assert not found[0, :, 3:8].isfinite().all()
        assert found[0, :, :3].isfinite().all()
        assert found[0, :, 8:].isfinite().all()


def test_gradients_pass_through_states(device):
    check_gradients(
        lambda a, x, h: bkma.linear_recurrence(a, x, initial=h, return_final=True),
        leaves_on(device, (2, 5), (2, 5), (2,)),
    )
    check_gradients(
        lambda x, w, before: bkma.conv1d(x, w, padding="causal", initial=before, return_final=True),
        leaves_on(device, (2, 3, 2), (2, 3, 4), (2, 3, 3)),
    )


def test_a_state_passes_through_a_piece_with_no_points():
    x, h, before = leaves_on("cpu", (2, 0), (2,), (2, 1))
    _, last = bkma.linear_recurrence(0.5, x, initial=h, return_final=True)
    y, recent = bkma.conv1d(
        x, np.ones((3, 2, 2)), padding="causal", initial=before, return_final=True
    )
    (last.sum() + 2 * recent.sum()).backward()
    assert (y.shape, h.grad.tolist(), before.grad.tolist()) == ((3, 0), [1, 1], [[2], [2]])


def test_a_complex_recurrence(device):
    inputs = leaves_on(device, (3,), (9, 3), dtype=torch.complex128)
    check_like(lambda a, x: bkma.linear_recurrence(a, x, 0), lambda a, x: stepped(a, x, 0), inputs)


def test_a_complex_factor_makes_real_values_complex():
    assert bkma.linear_recurrence(1j, np.ones(3)).tolist() == [1, 1 + 1j, 1j]


@pytest.mark.parametrize(
    ("error", "words", "options"),
    [
        (ValueError, "need padding='causal'", {"padding": "same", "return_final": True}),
        (ValueError, r"initial has shape \(2, 4, 2\)", {"initial": np.ones((2, 4, 2))}),
        (ValueError, r"initial has shape \(3, 3\)", {"initial": np.ones((3, 3))}),
        (ValueError, r"seq_idx has shape \(2, 11\)", {"seq_idx": SEQUENCES[:, 1:]}),
        (ValueError, "a multiple of the stride", {"stride": 5, "return_final": True}),
        (TypeError, "seq_idx has dtype float64", {"seq_idx": SEQUENCES / 2}),
        (ValueError, "activation is 'gelu'", {"seq_idx": SEQUENCES, "activation": "gelu"}),
    ],
)
def test_bad_arguments_are_refused_before_any_write(error, words, options):
    x = np.ones((2, 4, 12))
    with pytest.raises(error, match=words):
        bkma.conv1d(x, np.ones((4, 1, 4)), groups=4, out=x, **{"padding": "causal"} | options)
    assert (x == 1).all()
