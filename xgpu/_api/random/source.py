"""The state of a generator, and the draws that every distribution is made from."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.indexing.facts import distinct
from xgpu._api.operands import as_array, bounded, converted, is_small_on_host
from xgpu._api.ordering.searching import where
from xgpu._api.random.parameters import Domain, Size, device_of, of_parameters, parameter, shape_of
from xgpu._api.random.read_ahead import small_draw
from xgpu._engine.devices import Device, DeviceLike, narrow
from xgpu._engine.host import values_of
from xgpu._engine.host_calls import adopted, on_host
from xgpu._engine.placement import is_small, place
from xgpu._primitives.random import draws, rejection
from xgpu._primitives.random.orders import random_order
from xgpu._primitives.random.philox import Distribution
from xgpu._runtime.dtypes import FLOAT64, UINT64, DType, NDArray, Shape

Seed: TypeAlias = (
    int | Sequence[int] | NDArray | Array | np.random.SeedSequence | np.random.BitGenerator | None
)


def first_stream(op: str, seed: Seed) -> tuple[int, ...]:
    entropy: Any = seed.tolist() if isinstance(seed, Array) else seed
    if isinstance(entropy, np.random.Generator):
        entropy = entropy.bit_generator
    if isinstance(entropy, np.random.BitGenerator):
        # Use its output, not its seed, so that a jumped or advanced one gives other streams.
        entropy = np.asarray(entropy.random_raw(4)).tolist()
    if not isinstance(entropy, np.random.SeedSequence):
        try:
            entropy = np.random.SeedSequence(entropy)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{op}: invalid seed {seed!r}: {error}") from None
    return tuple(entropy.generate_state(2, np.uint64).tolist())


class Source:
    """A key and the number of the next stream, which is all that a pickle holds."""

    def __init__(self, seed: Seed = None) -> None:
        self.__setstate__(first_stream("default_rng", seed))

    def __getstate__(self) -> tuple[int, ...]:
        return self._next

    def __setstate__(self, state: tuple[int, ...]) -> None:
        key, number = state
        self._next = key, number

    def _take_stream(self) -> tuple[int, int]:
        """The generator's 64-bit key, and the upper 64 bits of its counter."""
        while True:
            stream = self._next
            following = stream[0], (stream[1] + 1) % 2**64
            # Another thread, a finalizer or a signal handler may have taken it meanwhile.
            if self._next is stream:
                self._next = following
                return stream

    def _draws(self, op: str, device: Device, shape: Shape) -> "Draws":
        return Draws(self, op, device, shape, narrow(device, FLOAT64))

    def _begin(
        self, op: str, size: Size, device: DeviceLike, /, **given: tuple[Any, Domain]
    ) -> tuple["Draws", list[Any]]:
        """The draws of a call, and its parameters once they are checked."""
        target = device_of(op, device, *[value for value, _ in given.values()])
        values = [parameter(op, name, *pair, target) for name, pair in given.items()]
        shape = shape_of(op, size, *[x.shape for x in values if isinstance(x, Array)])
        return self._draws(op, target, shape), values


class Draws(NamedTuple):
    """New arrays of one shape on one device, each from a stream of its own."""

    source: Source
    op: str
    device: Device
    shape: Shape
    dtype: DType

    def _compute(self, primitive: Any, *arguments: Any) -> Array:
        source, op, device, shape, _ = self
        key, number = source._take_stream()
        given = device, np.uint64(key), np.uint64(number), shape, *arguments
        return place(Array, op, primitive, device, given)

    def floats(self, kind: Distribution) -> Array:
        return self._compute(draws.floats, self.dtype, kind)

    def logarithms(self) -> Array:
        """Exponential values with a minus sign, which a factor can often take. Never zero."""
        return elementwise.log(self.floats("open"))

    def exponential(self) -> Array:
        return -self.logarithms()

    def integers(self, dtype: DType, low: Any, largest: Any) -> Array:
        """`low` plus a value from 0 to `largest`. Both are on the host, and fit uint64."""
        if type(largest) is int:
            bounds: Any = np.uint64(low), np.uint64(largest)
            return self._compute(draws.integers, dtype, *bounds, largest >= 2**32)
        low, largest = np.asarray(low, UINT64), np.asarray(largest, UINT64)
        bounds = [
            as_array(self.op, bound, self.device) if largest.ndim else bound[()]
            for bound in (low, largest)
        ]
        return self._compute(draws.integers, dtype, *bounds, int(largest.max()) >= 2**32)

    def order(self, axis: int) -> Array:
        """The indices along an axis, in a random order for each line."""
        indices = self._compute(random_order, axis)
        return distinct(bounded(indices, 0, self.shape[axis] - 1))

    def sampled(self, distribution: rejection.Distribution, *parameters: Any) -> Array:
        arrays = [x for x in parameters if isinstance(x, Array)]
        # Small work on the host stays there: only copies go to the kernel, and its values return.
        returns = self.device.is_gpu and is_small(self.shape) and all(map(is_small_on_host, arrays))
        if returns and arrays and 0 not in self.shape:
            parameters = tuple(map(_number_if_constant, parameters))
            arrays = [x for x in parameters if isinstance(x, Array)]
        given: list[Any] = [
            converted(self.op, x, self.dtype, copy=returns)
            if isinstance(x, Array)
            else self.dtype.type(x)
            for x in parameters
        ]
        if returns and not arrays and 0 not in self.shape:
            stream = self.source._take_stream()
            drawn = small_draw(self.op, self.device, stream, self.shape, distribution, given)
            return on_host(Array, self.device, drawn if self.shape else drawn[()])
        values = self._compute(rejection.sampled, distribution, *given)
        return adopted(Array, self.op, self.device, values_of(values), ()) if returns else values

    def binomial(self, n: Any, success: Any, failure: Any) -> Array:
        """Counts the rarer outcome, whose probability has the more digits."""
        rarer = self.sampled("binomial", n, of_parameters("minimum", success, failure))
        return _or_rest(success <= failure, rarer, n)

    def hypergeometric(self, good: Any, bad: Any, n: Any) -> Array:
        """Counts the rarer kind, in the smaller of the sample and the rest."""
        fewer, more = of_parameters("minimum", good, bad), of_parameters("maximum", good, bad)
        part = of_parameters("minimum", n, good + bad - n)
        in_part = self.sampled("hypergeometric", fewer, more, part)
        return _or_rest(fewer == good, _or_rest(part == n, in_part, fewer), n)


def _number_if_constant(parameter: Any) -> Any:
    """The value of a host array that holds no other. Draws with numbers can share their waits."""
    if not isinstance(parameter, Array):
        return parameter
    values = parameter._host_values()
    return parameter if np.count_nonzero(values != values.flat[0]) else values.flat[0]


def scaled(values: Array, scale: Any) -> Array:
    """New values times a parameter, with no work for the usual one."""
    return values if type(scale) is float and scale == 1 else values * scale


def _or_rest(condition: Any, count: Array, total: Any) -> Array:
    """The count where a condition on parameters holds, and else what it leaves of a total."""
    return count if condition is True else either(condition, count, total - count)


def either(condition: Any, a: Array, b: Array | float) -> Array:
    """`where`, for a condition on parameters, which may be a Python bool."""
    if isinstance(b, Array) and not isinstance(condition, Array):
        return a if condition else b
    return a if condition is True else where(condition, a, b)
