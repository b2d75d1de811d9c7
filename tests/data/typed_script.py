"""A user's script for `tools/check_types.py`. It is checked, and never run."""

from typing import assert_type

import numpy as np

import xgpu as xp
from xgpu import Array, histogram

x = xp.asarray([1.0, 2.0]).astype(xp.float32)
x += np.ones(2)
assert_type((x == 1).sum(), Array)
assert_type((2 * x != -x).any(axis=0), Array)
assert_type((x @ x.T)[None].reshape(1, -1).clip(0, 1).max(), Array)
assert_type(xp.add(x, 1, out=x, where=x > 0), Array)
assert_type(xp.add.reduce(xp.pow(x, 2)), Array)
assert_type(xp.divmod(x, 2), tuple[Array, Array])
assert_type(xp.where(x > 0, x, 0), Array)
assert_type(xp.where(x > 0), tuple[Array, ...])
assert_type(xp.atleast_2d(x), Array)
assert_type(xp.astype(x, np.int8), Array)
assert_type(histogram(x)[0], Array)
assert_type(xp.polyadd(x, [1, 2]), Array)
assert_type(xp.polyder(xp.poly1d(x)), xp.poly1d)
assert_type(xp.loadtxt("table.csv", delimiter=","), Array)
assert_type(xp.random.rand(), float)
assert_type(xp.random.rand(2, 3), Array)
assert_type(xp.random.randint(5), int)
assert_type(xp.random.normal(0, scale=2), float)
assert_type(xp.random.normal(0, 1, 5), Array)
assert_type(xp.random.poisson(x), Array)
assert_type(xp.random.default_rng(0).normal(size=3), Array)
assert isinstance(x, xp.ndarray) and xp.ma.is_masked(xp.datetime64("2020"))

xp.histgram(x)  # type: ignore
xp.add.redcue(x)  # type: ignore
x.sum(axsi=0)  # type: ignore
x.smu()  # type: ignore
xp.add(x, x, otu=x)  # type: ignore
xp.linalg.nrom(x)  # type: ignore
xp.loadtxt("table.csv", delimeter=",")  # type: ignore
xp.random.normal(sise=3)  # type: ignore
