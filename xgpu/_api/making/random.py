"""Random numbers with the interface of NumPy's Generator."""

import threading
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from xgpu._api import checks
from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.operands import as_array, bounded, common_device, compute, converted, host_array
from xgpu._api.ordering.sorting import argsort
from xgpu._api.shaping.indexing import selected
from xgpu._api.statistics import reductions
from xgpu._engine.devices import Device, DeviceLike, narrow, resolve_device
from xgpu._primitives.random import draws as kernels
from xgpu._primitives.random.philox import Distribution, Stream
from xgpu._runtime.dtypes import FLOAT64, INT64, UINT64, DType, NDArray, Shape, canonical_dtype

Size: TypeAlias = int | Sequence[int] | None
Seed: TypeAlias = int | Sequence[int] | np.random.SeedSequence | None

# No standard normal value is this large: the radius comes from a fraction of at least 2^-65.
_NORMAL_BOUND = 10.0


def _device(op: str, device: DeviceLike, *arguments: Any) -> Device:
    """The device asked for, else that of the arrays among the arguments, else the default."""
    if not any(isinstance(argument, Array) for argument in arguments):
        return resolve_device(device)
    found = common_device(op, *arguments)
    if resolve_device(device, found) is not found:
        raise ValueError(f"{op}: device is {device!r}, but the arrays are on {found!r}")
    return found


def _shape(op: str, size: Size, *parameters: Any) -> Shape:
    common = checks.broadcast(op, *[parameter.shape for parameter in parameters])
    if size is None:
        return common
    shape = checks.normalize_shape(op, size)
    checks.require_broadcast_to(op, common, shape)
    return shape


def _real_parameters(op: str, device: Device, *values: Any) -> tuple[list[Any], bool]:
    """The values in the default dtype, and whether they are on the device or NumPy's scalars."""
    parameters = [v if isinstance(v, Array) else host_array(op, v, device) for v in values]
    for parameter in parameters:
        checks.require_kind(op, parameter.dtype, "biuf")
    dtype = narrow(device, FLOAT64)
    if all(isinstance(p, np.ndarray) and p.ndim == 0 for p in parameters):
        return [dtype.type(p) for p in parameters], False
    return [converted(op, as_array(op, p, device), dtype) for p in parameters], True


def _finite_and_not_negative(*values: Any) -> bool:
    good = True
    for value in values:
        good = (value >= 0) & (value < np.inf) & good
    return bool(reductions.all(good) if isinstance(good, Array) else good)


def _exact_integers(op: str, name: str, value: Any) -> NDArray:
    """Python's integers, since a bound and a width may each pass 64 bits."""
    array = np.asarray(value if hasattr(value, "dtype") else np.array(value, object))
    exact = [checks.integer(op, name, item) for item in array.ravel().tolist()]
    return np.array(exact, object).reshape(array.shape)


class Generator:
    """A counter-based generator: each call takes the next of 2^64 streams under one key.

    It belongs to no device, pickles with its position, and may be shared between threads.
    """

    def __init__(self, seed: Seed = None) -> None:
        if not isinstance(seed, np.random.SeedSequence):
            try:
                seed = np.random.SeedSequence(seed)
            except (TypeError, ValueError) as error:
                raise type(error)(f"default_rng: invalid seed {seed!r}: {error}") from None
        self.__setstate__(tuple(seed.generate_state(2, np.uint64).tolist()))

    def __getstate__(self) -> tuple[int, ...]:
        return tuple(self._next)

    def __setstate__(self, state: tuple[int, ...]) -> None:
        self._next = Stream(*state)
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return "Generator(Philox4x32-10)"

    def _take_stream(self) -> tuple[np.uint64, np.uint64]:
        with self._lock:
            stream = self._next
            self._next = Stream(stream.key, (stream.number + 1) % 2**64)
        return np.uint64(stream.key), np.uint64(stream.number)

    def _floats(
        self, op: str, kind: Distribution, size: Size, dtype: Any, out: Any, device: DeviceLike
    ) -> Array:
        if out is not None and not isinstance(out, Array):
            raise TypeError(f"{op}: out must be an xgpu array, not {type(out).__name__}")
        target = _device(op, device, out)
        if dtype is None:
            dtype = FLOAT64 if out is None else out.dtype
        wanted = narrow(target, canonical_dtype(op, dtype))
        checks.require_kind(op, wanted, "f")
        shape = _shape(op, out.shape if size is None and out is not None else size)
        if out is not None and (out.shape, out.dtype) != (shape, wanted):
            raise ValueError(f"{op}: out is {out.dtype} {out.shape}, not {wanted} {shape}")
        values: Array = compute(
            op, kernels.floats, target, *self._take_stream(), shape, wanted, kind
        )
        if out is None:
            return values
        out[...] = values
        return out

    def random(
        self,
        size: Size = None,
        dtype: DType | None = None,
        out: Array | None = None,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """Uniform values in [0, 1): multiples of 2^-53, or of 2^-24 in float32."""
        return self._floats("random", "uniform", size, dtype, out, device)

    def standard_normal(
        self,
        size: Size = None,
        dtype: DType | None = None,
        out: Array | None = None,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """Normal values of mean 0 and standard deviation 1."""
        return self._floats("standard_normal", "normal", size, dtype, out, device)

    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Uniform values in [low, high). The bounds may be arrays, which broadcast."""
        target = _device("uniform", device, low, high)
        (start, stop), on_device = _real_parameters("uniform", target, low, high)
        shape = _shape("uniform", size, start, stop)
        with np.errstate(all="ignore"):
            width = stop - start
            if not _finite_and_not_negative(width):
                raise ValueError(
                    f"uniform: high - low must be finite and not negative in {width.dtype}, "
                    f"but low is {low!r} and high is {high!r}"
                )
            # Rounding could otherwise reach the upper bound.
            last: Any = (elementwise.nextafter if on_device else np.nextafter)(stop, start)
        values = self._floats("uniform", "uniform", shape, None, None, target)
        return elementwise.minimum(values * width + start, last)

    def normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Normal values of mean `loc` and standard deviation `scale`, which may be arrays."""
        target = _device("normal", device, loc, scale)
        (mean, deviation), _ = _real_parameters("normal", target, loc, scale)
        shape = _shape("normal", size, mean, deviation)
        with np.errstate(all="ignore"):
            if not _finite_and_not_negative(deviation, abs(mean) + _NORMAL_BOUND * deviation):
                raise ValueError(
                    f"normal: scale must not be negative, and values must be finite in "
                    f"{mean.dtype}, but loc is {loc!r} and scale is {scale!r}"
                )
        return self._floats("normal", "normal", shape, None, None, target) * deviation + mean

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Size = None,
        dtype: Any = INT64,
        endpoint: bool = False,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """Unbiased integers in [low, high), or in [0, low) alone; `endpoint` includes the end."""
        op = "integers"
        target = _device(op, device, low, high)
        wanted = canonical_dtype(op, dtype)
        checks.require_kind(op, wanted, "biu")
        if high is None:
            low, high = 0, low
        first, end = _exact_integers(op, "low", low), _exact_integers(op, "high", high)
        shape = _shape(op, size, first, end)
        last = end if endpoint else end - 1
        limits = (0, 1) if wanted.kind == "b" else (np.iinfo(wanted).min, np.iinfo(wanted).max)
        if 0 in shape:
            first = last = np.array(0, object)
        if np.any(first > last):
            raise ValueError(f"{op}: there is no integer from low {low!r} to high {high!r}")
        if np.any(first < limits[0]) or np.any(last > limits[1]):
            raise ValueError(f"{op}: low {low!r} or high {high!r} is out of bounds for {wanted}")
        bounds = np.asarray(first % 2**64, UINT64), np.asarray(last - first, UINT64)
        result = self._integers(op, shape, wanted, *bounds, target)
        return result if wanted.kind == "b" else bounded(result, np.min(first), np.max(last))

    def _integers(
        self, op: str, shape: Shape, dtype: DType, low: NDArray, largest: NDArray, device: Device
    ) -> Array:
        bounds = [
            as_array(op, bound, device) if largest.ndim else bound[()] for bound in (low, largest)
        ]
        wide, stream = int(largest.max()) >= 2**32, self._take_stream()
        return compute(op, kernels.integers, device, *stream, shape, dtype, *bounds, wide)

    def permutation(self, x: Any, axis: int = 0, *, device: DeviceLike = None) -> Array:
        """`arange(x)` in a random order, or a copy of an array shuffled along an axis."""
        op = "permutation"
        target = _device(op, device, x)
        array = None if isinstance(x, int | np.integer) else as_array(op, x, target)
        axis = checks.normalize_axis(op, axis, 1 if array is None else array.ndim)
        shape = checks.normalize_shape(op, x if array is None else array.shape[axis])
        bounds = np.array(0, UINT64), np.array(2**64 - 1, UINT64)
        order = argsort(self._integers(op, shape, UINT64, *bounds, target), stable=True)
        return order if array is None else selected(op, array, axis, [order])


Generator.__module__ = "xgpu.random"


def default_rng(seed: Seed | Generator = None) -> Generator:
    """A generator from non-negative integers or a `SeedSequence`; None seeds it from the system.

    A generator is returned as it is.
    """
    return seed if isinstance(seed, Generator) else Generator(seed)
