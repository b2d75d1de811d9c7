"""What follows a convolution's product, and the gradient of that."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from xgpu._compiler.draft import Sweep
from xgpu._compiler.expression import Handed, Node, call, cast, compare
from xgpu._compiler.sweeps import assign, reshape, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._runtime.dtypes import DType, NDArray


class _Activation(NamedTuple):
    """A function of `z`, and `d` times its derivative where its value is `a`."""

    value: Callable[[Node], Node]
    host_value: Callable[[NDArray], NDArray]
    gradient: Callable[[Node, Node], Node]
    host_gradient: Callable[[NDArray, NDArray], NDArray]


def _one_minus(a: Node) -> Node:
    return call("subtract", a.dtype.type(1), a)


def _host_sigmoid(z: NDArray) -> NDArray:
    small = np.exp(-np.abs(z))
    return np.where(z < 0, small, 1) / (1 + small)


ACTIVATIONS = {
    "identity": _Activation(lambda z: z, lambda z: z, lambda d, a: d, lambda d, a: d),
    "relu": _Activation(
        lambda z: call("maximum", z, z.dtype.type(0)),
        lambda z: np.maximum(z, 0),
        lambda d, a: call("where", compare("greater", a, a.dtype.type(0)), d, d.dtype.type(0)),
        lambda d, a: np.where(a > 0, d, 0),
    ),
    "tanh": _Activation(
        lambda z: call("tanh", z),
        np.tanh,
        lambda d, a: call("multiply", d, _one_minus(call("square", a))),
        lambda d, a: d * (1 - a * a),
    ),
    "sigmoid": _Activation(
        lambda z: call("expit", z),
        _host_sigmoid,
        lambda d, a: call("multiply", d, call("multiply", a, _one_minus(a))),
        lambda d, a: d * (a * (1 - a)),
    ),
}


def host_activated(z: NDArray, name: str, _: DType, bias: NDArray | None = None) -> NDArray:
    total = z.swapaxes(0, 1)
    total = total if bias is None else total + bias[:, None]
    return np.ascontiguousarray(ACTIVATIONS[name].host_value(total))


class Output(NamedTuple):
    """Where the sums of a convolution go, and what is done to them on the way."""

    view: View
    """[F, B, OO]"""
    activation: str
    bias: View | None

    def value(self, sums: Node) -> Node:
        total = cast(sums, self.view.dtype)
        if self.bias is not None:
            column = self.bias.restride(self.view.shape, (*self.bias.strides, 0, 0))
            total = call("add", total, cast(column, total.dtype))
        return ACTIVATIONS[self.activation].value(total)

    def sweep(self, dtype: DType) -> Sweep:
        """For a kernel that hands over its sums."""
        return Sweep(self.view.shape, [(self.view, self.value(Handed(dtype)))])

    def images(self, start: int, stop: int) -> "Output":
        return self._replace(view=self.view.slice(1, start, stop))

    def filters(self, start: int, stop: int) -> "Output":
        bias = self.bias and self.bias.slice(0, start, stop)
        return Output(self.view.slice(0, start, stop), self.activation, bias)


@primitive(host_activated)
def activated(z: View, name: str, dtype: DType, bias: View | None = None) -> View:
    """From [F, B, OO] to a new [B, F, OO]."""
    out = View.empty(z.target, z.move_axis(0, 1).shape, dtype)
    output = Output(out.move_axis(0, 1), name, bias)
    assign(output.view, output.value(z))
    return out


def _matrix_shape(d: View | NDArray) -> tuple[int, int]:
    return d.shape[1], d.shape[0] * prod(d.shape[2:])


def _host_gradient(d: NDArray, a: NDArray, name: str, dtype: DType) -> NDArray:
    swapped = [x.swapaxes(0, 1).astype(dtype, copy=False) for x in (d, a)]
    return ACTIVATIONS[name].host_gradient(*swapped).reshape(_matrix_shape(d))


@primitive(_host_gradient)
def gradient(d: View, a: View, name: str, dtype: DType) -> View:
    """From two of [B, F, ...] to a new [F, B ...]."""
    swapped = [x.move_axis(0, 1) for x in (d, a)]
    node = ACTIVATIONS[name].gradient(*[cast(x, dtype) for x in swapped])
    return reshape(stored(d.target, node, swapped[0].shape), _matrix_shape(d))
