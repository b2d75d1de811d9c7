"""NumPy's older interface, over a generator."""

from collections.abc import Callable
from inspect import cleandoc, signature
from typing import Any, Concatenate, ParamSpec

import numpy as np

from xgpu._api import checks
from xgpu._api.array import Array
from xgpu._api.random.generator import Generator
from xgpu._api.random.parameters import Size, distribution
from xgpu._api.random.signatures import single
from xgpu._api.random.source import Seed, first_stream
from xgpu._engine.devices import DeviceLike
from xgpu._engine.host import item_of
from xgpu._runtime.dtypes import INT64

_Arguments = ParamSpec("_Arguments")
_NAME = "Philox4x32-10"
_SCALARS = "With no `size`, a single value is a Python number."


def _single(result: Any, size: Size) -> Any:
    """As in NumPy, a single value is a Python number."""
    is_single = size is None and type(result) is Array and not result._layout.shape
    return item_of(result) if is_single else result


def _forwarded(
    method: Callable[Concatenate[Generator, _Arguments], Array],
) -> Callable[Concatenate["RandomState", _Arguments], Array]:
    """A generator's method, which has the same arguments in the older interface."""
    position = list(signature(method).parameters).index("size") - 1

    def forward(self: "RandomState", /, *given: _Arguments.args, **named: _Arguments.kwargs) -> Any:
        size: Any = given[position] if len(given) > position else named.get("size")
        return _single(method(self._generator, *given, **named), size)

    forward.__name__, forward.__qualname__ = method.__name__, f"RandomState.{method.__name__}"
    forward.__signature__ = signature(method)  # type: ignore[attr-defined]
    # The examples call a generator.
    forward.__doc__ = cleandoc(method.__doc__ or "").partition("\n\n>>>")[0]
    if method.__name__ not in ("dirichlet", "multinomial", "multivariate_normal"):
        forward.__doc__ += f"\n\n{_SCALARS}"
    return forward


def _whole(bound: Any) -> Any:
    """The older interface cuts off the fraction of a bound, as in `randint(1e6)`."""
    if bound is None or type(bound) is int:
        return bound
    if isinstance(bound, float | np.floating):
        return int(bound) if np.isfinite(bound) else bound
    if isinstance(bound, Array | np.ndarray) and bound.dtype.kind == "f":
        return bound.astype(INT64)
    return [_whole(item) for item in bound] if isinstance(bound, list | tuple) else bound


def _holds_int64(items: Any) -> bool:
    is_whole = type(items) in (list, tuple) and {*map(type, items)} == {int}
    return is_whole and min(items) >= -(2**63) and max(items) < 2**63


class RandomState:
    """NumPy's older interface. The functions of `xgpu.random` are the methods of one of these.

    `seed` is as for `default_rng`, and gives the same streams, not those of NumPy's Mersenne
    Twister. With no `size`, a single value is a Python number.
    """

    def __init__(self, seed: Seed = None) -> None:
        self.__setstate__(first_stream("RandomState", seed))

    def __getstate__(self) -> tuple[int, ...]:
        return self._generator.__getstate__()

    def __setstate__(self, state: tuple[int, ...]) -> None:
        generator = Generator.__new__(Generator)
        generator.__setstate__(state)
        self._generator = generator

    def __repr__(self) -> str:
        return f"RandomState({_NAME})"

    def seed(self, seed: Seed = None) -> None:
        """Starts again from `seed`, which is as for `default_rng`. NumPy's own state is untouched.

        >>> xp.random.seed(3)
        >>> first = xp.random.rand()
        >>> xp.random.seed(3)
        >>> xp.random.rand() == first
        True
        """
        self.__setstate__(first_stream("seed", seed))

    def get_state(self, legacy: bool = True) -> tuple[str, int, int] | dict[str, Any]:
        """The position, for `set_state`: a tuple, or a dict if `legacy` is false.

        It holds the generator's name, its key and its next stream. NumPy cannot use it.
        """
        key, stream = self.__getstate__()
        if legacy:
            return _NAME, key, stream
        return {"bit_generator": _NAME, "state": {"key": key, "stream": stream}}

    def set_state(self, state: Any) -> None:
        """Returns to a `state` from `get_state`. One of NumPy's raises `ValueError`."""
        match state:
            case (str(name), int(key), int(stream)) | {
                "bit_generator": str(name),
                "state": {"key": int(key), "stream": int(stream)},
            } if name == _NAME and 0 <= key < 2**64 and 0 <= stream < 2**64:
                self.__setstate__((key, stream))
            case _:
                raise ValueError(f"set_state: expected a state of {_NAME} from xgpu's get_state")

    @single(float, 0)
    def random_sample(self, size: Size = None, *, device: DeviceLike = None) -> Any:
        """Uniform values in [0, 1), of shape `size` on `device`; with no `size`, a Python float."""
        is_plain = size is None and device is None
        if is_plain and (one := self._generator._one_float("uniform")) is not None:
            return one
        return _single(self._generator.random(size, device=device), size)

    random = random_sample

    @single(float, 0)
    def rand(self, *shape: int, device: DeviceLike = None) -> Any:
        """Uniform values in [0, 1) on `device`, with an argument for each extent of the `shape`.

        With none, the result is a Python float.

        >>> xp.random.rand(2, 3).shape
        (2, 3)
        """
        return self.random_sample(
            checks.normalize_shape("rand", shape) if shape else None, device=device
        )

    @single(float, 0)
    def randn(self, *shape: int, device: DeviceLike = None) -> Any:
        """Standard normal values on `device`, with an argument for each extent of the `shape`.

        With none, the result is a Python float.

        >>> round(xp.var(xp.random.randn(1000, 1000)), 1)
        1.0
        """
        return self.standard_normal(
            checks.normalize_shape("randn", shape) if shape else None, device=device
        )

    @single(float, 0)
    def standard_normal(self, size: Size = None, *, device: DeviceLike = None) -> Any:
        """Standard normal values of shape `size` on `device`; with no `size`, a Python float."""
        is_plain = size is None and device is None
        if is_plain and (one := self._generator._one_float("normal")) is not None:
            return one
        return _single(self._generator.standard_normal(size, device=device), size)

    @single(float, 0)
    def standard_exponential(self, size: Size = None, *, device: DeviceLike = None) -> Any:
        """Exponential values of mean 1 and shape `size` on `device`; with no `size`, a float."""
        return _single(self._generator.standard_exponential(size, device=device), size)

    @single(float, 1)
    @distribution
    def standard_gamma(self, shape: Any, size: Size = None, *, device: DeviceLike = None) -> Any:
        """Gamma values of scale 1, and so of mean `shape`, which is not negative.

        With no `size`, a single value is a Python number.
        """
        return _single(self._generator.standard_gamma(shape, size, device=device), size)

    @single(float, 2)
    @distribution
    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Any:
        """Uniform values between `low` and `high`, in either order, and never the greater.

        With no `size`, a single value is a Python number.
        """
        is_plain = size is None and device is None
        if is_plain and (one := self._generator._one_uniform(low, high)) is not None:
            return one
        return _single(self._generator._uniform(low, high, size, device, either_order=True), size)

    @single(int, 2)
    def randint(
        self,
        low: Any,
        high: Any = None,
        size: Size = None,
        dtype: Any = int,
        *,
        device: DeviceLike = None,
    ) -> Any:
        """Unbiased integers in [`low`, `high`), or in [0, `low`) if there is no `high`.

        The bounds may be arrays, which broadcast to `size` and are its default. The result is on
        `device`, in any integer `dtype` or bool. With no `size`, a single value is a Python int.

        >>> xp.random.randint(5, 6, size=3).tolist(), xp.random.randint(1)
        ([5, 5, 5], 0)
        """
        is_plain = size is None and device is None and dtype is int
        if is_plain and (one := self._generator._one_integer(low, high)) is not None:
            return one
        bounds = _whole(low), _whole(high)
        return _single(
            self._generator._integers("randint", *bounds, size, dtype, False, device), size
        )

    @single(int, 2)
    def random_integers(
        self, low: Any, high: Any = None, size: Size = None, *, device: DeviceLike = None
    ) -> Any:
        """As `randint`, but from `low` to `high` inclusive, or from 1 to `low` with no `high`."""
        bounds: tuple[Any, Any] = (1, _whole(low)) if high is None else (_whole(low), _whole(high))
        values = self._generator._integers("random_integers", *bounds, size, INT64, True, device)
        return _single(values, size)

    @single(int, 0)
    def tomaxint(self, size: Size = None, *, device: DeviceLike = None) -> Any:
        """Uniform int64 values that are not negative, of shape `size` on `device`."""
        return self.randint(2**63, size=size, device=device)

    def bytes(self, length: int, *, device: DeviceLike = None) -> bytes:
        """`length` random bytes, drawn on `device`. They are not fit for cryptography."""
        return self._generator.bytes(length, device=device)

    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: Any = None,
        *,
        device: DeviceLike = None,
    ) -> Any:
        """A sample of shape `size` from the 1-D `a`, or from `arange(a)`.

        With `replace` false, no item is taken twice. `p` gives each one's probability; by default
        they are equal. The result is on `device`, but text or objects give a NumPy array. With no
        `size`, the result is a single item.

        >>> xp.random.choice([10, 20, 30], p=[0, 0, 1])
        30
        """
        if size is None and p is None and device is None and replace:
            is_whole = _holds_int64(a)
            count = len(a) if is_whole else a
            if (index := self._generator._one_integer(count, None)) is not None:
                return a[index] if is_whole else index
        if type(a) is not int and (rank := a.ndim if isinstance(a, Array) else np.ndim(a)) > 1:
            raise ValueError(f"choice: a must have one dimension, not {rank}")
        return _single(self._generator.choice(a, size, replace, p, device=device), size)

    def permutation(self, x: Any, *, device: DeviceLike = None) -> Array:
        """`arange(x)` in a random order, or a copy of the array `x` with its rows shuffled.

        The result is on `device`, but text or objects give a NumPy array.
        """
        return self._generator.permutation(x, device=device)

    def shuffle(self, x: Any) -> None:
        """Puts the rows of `x`, an xgpu array, a NumPy array or a list, in a random order in place.

        >>> x = xp.arange(4)
        >>> xp.random.shuffle(x)
        >>> sorted(x.tolist())
        [0, 1, 2, 3]
        """
        self._generator.shuffle(x)

    beta = single(float, 2)(_forwarded(Generator.beta))
    binomial = single(int, 2)(_forwarded(Generator.binomial))
    chisquare = single(float, 1)(_forwarded(Generator.chisquare))
    dirichlet = _forwarded(Generator.dirichlet)
    exponential = single(float, 1)(_forwarded(Generator.exponential))
    f = single(float, 2)(_forwarded(Generator.f))
    gamma = single(float, 2)(_forwarded(Generator.gamma))
    geometric = single(int, 1)(_forwarded(Generator.geometric))
    gumbel = single(float, 2)(_forwarded(Generator.gumbel))
    hypergeometric = single(int, 3)(_forwarded(Generator.hypergeometric))
    laplace = single(float, 2)(_forwarded(Generator.laplace))
    logistic = single(float, 2)(_forwarded(Generator.logistic))
    lognormal = single(float, 2)(_forwarded(Generator.lognormal))
    logseries = single(int, 1)(_forwarded(Generator.logseries))
    multinomial = _forwarded(Generator.multinomial)
    multivariate_normal = _forwarded(Generator.multivariate_normal)
    negative_binomial = single(int, 2)(_forwarded(Generator.negative_binomial))
    noncentral_chisquare = single(float, 2)(_forwarded(Generator.noncentral_chisquare))
    noncentral_f = single(float, 3)(_forwarded(Generator.noncentral_f))
    normal = single(float, 2)(_forwarded(Generator.normal))
    pareto = single(float, 1)(_forwarded(Generator.pareto))
    poisson = single(int, 1)(_forwarded(Generator.poisson))
    power = single(float, 1)(_forwarded(Generator.power))
    rayleigh = single(float, 1)(_forwarded(Generator.rayleigh))
    standard_cauchy = single(float, 0)(_forwarded(Generator.standard_cauchy))
    standard_t = single(float, 1)(_forwarded(Generator.standard_t))
    triangular = single(float, 3)(_forwarded(Generator.triangular))
    vonmises = single(float, 2)(_forwarded(Generator.vonmises))
    wald = single(float, 2)(_forwarded(Generator.wald))
    weibull = single(float, 1)(_forwarded(Generator.weibull))
    zipf = single(int, 1)(_forwarded(Generator.zipf))
