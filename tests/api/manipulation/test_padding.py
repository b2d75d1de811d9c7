"""`pad`."""

import numpy as np
import pytest
from numpy_cases import case, table
from support import assert_same, put, sample

import xgpu as xp

V, A, T = (np.arange(1, n + 1, dtype=np.int32) for n in (5, 12, 24))
A, T = A.reshape(3, 4), T.reshape(2, 3, 4)
S, E, F = np.array(7, np.int32), A[:0], sample((3, 4), "float32")


UNEVEN = ((1, 2), (5, 0))
test_padding = table(
    [
        case("pad", x, UNEVEN, mode, **options).close(8, 1)
        for x in (A * A % 11, F)
        for mode, options in [
            *[(mode, {}) for mode in ("maximum", "minimum", "mean", "median", "linear_ramp")],
            ("mean", {"stat_length": ((2, 9), (3, 1))}),
            ("linear_ramp", {"end_values": (5, -4)}),
            ("reflect", {"reflect_type": "odd"}),
            ("symmetric", {"reflect_type": "odd"}),
        ]
    ],
    [
        case("pad", x, (23, 9), mode, reflect_type="odd")
        for x in (V * V, V[:1], V[:2])
        for mode in ("reflect", "symmetric")
    ],
    [case("pad", A, 2, mode) for mode in ("constant", "edge", "wrap", "reflect", "symmetric")],
    case("pad", array=V, pad_width=1, constant_values=(8, 9)),
    case("pad", E, ((0, 0), (1, 1)), "mean"),
    case("pad", A, 1, lambda line, widths, axis, options: line[:1].fill(options["n"] + axis), n=5),
    case("pad", V, 1, "edge", constant_values=1).raises(),
    case("pad", V, 1, "maximum", stat_length=0).raises(),
    case("pad", E, 1, "mean").raises(),
    case("pad", V, 1, lambda line, *_: line[-1:].fill(-1)),
)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
@pytest.mark.parametrize("width", [0, 2, (0, 7), [(1, 0), (9, 2), (1, 1)]], ids=str)
def test_pad(mode, width):
    values = sample((3, 4, 1), "int32")
    x = put(values)
    padded = xp.pad(x, width, mode)
    assert_same(padded, np.pad(values, width, mode))
    assert not np.may_share_memory(padded, x)


def test_pad_with_constants():
    values, constants = sample((2, 3), "float32"), ((1, 2), (np.nan, 4))
    x = put(values)
    assert_same(
        xp.pad(x, 1, constant_values=constants), np.pad(values, 1, constant_values=constants)
    )
