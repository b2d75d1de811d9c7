"""Checks a table of calls against NumPy.

    test_joining = table(
        case("vstack", [A, B]),
        case("linalg.norm", A, 1, axis=0).close(8),
        case("add.reduce", A).over(DTYPES),
        case("split", A, 5).raises(),
        case(lambda xp, a: a.clip(0, 1), A),
    )

Each ndarray among the arguments, in lists and tuples too, is an operand. It reaches the device
with its strides, and operands that share memory still do. A case is called in each of `FORMS`
that applies to it, and must give NumPy's structure, shapes, dtypes and values, be a view of just
the operands that NumPy's result is, and leave the operands as NumPy leaves them.
"""

import functools
import warnings
from dataclasses import dataclass, replace

import numpy as np
import pytest
from support import assert_close, assert_same, narrowed

import xgpu as xp
from xgpu import ext
from xgpu._compiler.view import View

FORMS = (
    "device",  # xp.f(device arrays)
    "numpy",  # np.f(device arrays), if NumPy hands `f` over
    "ndarrays",  # xp.f(ndarrays), unless an operand is written
    "lists",  # xp.f(lists), likewise, for the operands whose dtype a list gives
)


@dataclass(frozen=True)
class Host:
    """An argument that is passed as it is, although it is or holds an ndarray."""

    value: object


@dataclass(frozen=True)
class Fixed:
    """An operand, such as indices or a mask, whose dtype `Case.over` leaves alone."""

    value: np.ndarray


@dataclass(frozen=True)
class Case:
    function: object
    """A dotted name, or a function whose first argument is the namespace."""
    arguments: tuple
    keywords: dict
    dtype: object = None
    tolerance: tuple | None = None
    error: str | None = None
    forms: tuple = FORMS
    canonical: object = None

    def over(self, dtypes):
        """A case for each dtype, with the operands cast to it."""
        return [replace(self, dtype=np.dtype(dtype)) for dtype in dtypes]

    def close(self, eps=4, scale=0.0):
        """Floats may differ as `assert_close` allows. Otherwise they must be equal."""
        return replace(self, tolerance=(eps, scale))

    def raises(self, match=None):
        """NumPy refuses it. The error is of that type, and matches this or names the function."""
        named = self.function.rpartition(".")[2] if isinstance(self.function, str) else "."
        return replace(self, error=match or named)

    def only(self, *forms):
        assert set(forms) <= set(FORMS)
        return replace(self, forms=forms)

    def up_to(self, canonical):
        """For a result with free choices: `canonical`, a function of an ndarray, removes them."""
        return replace(self, canonical=canonical)

    def __str__(self):
        def show(value):
            if isinstance(value, Fixed | Host):
                return show(value.value)
            if isinstance(value, np.ndarray):
                return f"{value.dtype.str[1:]}{list(value.shape)}"
            if type(value) in (list, tuple):
                return f"({','.join(map(show, value))})"
            return getattr(value, "__name__", None) or str(value)

        shown = [*map(show, self.arguments), *[f"{k}={show(v)}" for k, v in self.keywords.items()]]
        dtype = "" if self.dtype is None else f"-{self.dtype}"
        return f"{show(self.function)}({','.join(shown)})".replace(" ", "")[:90] + dtype


def case(function, /, *arguments, **keywords):
    return Case(function, arguments, keywords)


def table(*entries):
    """A test of each case. An entry is a case, or any nesting of iterables of them."""

    def flat(entry):
        return [entry] if isinstance(entry, Case) else [c for part in entry for c in flat(part)]

    @pytest.mark.table
    @pytest.mark.parametrize("call", flat(entries), ids=str)
    def test(call):
        check(call)

    return test


def _owner(x):
    """The ndarray whose elements `x` is a window on; itself if it reads them as another type."""
    base = x.base
    while base is not None and getattr(base, "base", None) is not None:
        base = base.base
    whole = isinstance(base, np.ndarray) and base.dtype == x.dtype and base.flags.forc
    return base if whole and x.size else x


class _Operands:
    """Fresh copies of a case's arguments: on the device, or as ndarrays or lists."""

    def __init__(self, call, kind):
        self.kind, self.dtype, self.memories, self.copies = kind, call.dtype, {}, {}
        self.arguments = self._copied(call.arguments)
        self.keywords = {name: self._copied(value) for name, value in call.keywords.items()}
        self.arrays = list(self.copies.values())

    def _copied(self, value):
        if isinstance(value, Host):
            return value.value
        if type(value) in (list, tuple):
            return type(value)(map(self._copied, value))
        x = value.value if isinstance(value, Fixed) else value
        if type(x) is not np.ndarray:
            return value
        dtype = narrowed(x.dtype if self.dtype is None or x is not value else self.dtype)
        if (id(x), dtype) not in self.copies:
            self.copies[id(x), dtype] = self._window(x, dtype)
        copy = self.copies[id(x), dtype]
        listable = self.kind == "lists" and copy.size and copy.ndim
        if listable and narrowed(np.asarray(copy.tolist()).dtype) == dtype:
            return copy.tolist()
        return copy

    def _window(self, x, dtype):
        if not _owner(x).flags.forc:
            x = x.copy()
        owner = _owner(x)
        if (id(owner), dtype) not in self.memories:
            flat = owner.ravel("K")
            with np.errstate(all="ignore"):
                flat = (flat if dtype.kind in "bc" else flat.real).astype(dtype)
            self.memories[id(owner), dtype] = owner, xp.asarray(flat) if self.kind == "xp" else flat
        memory = self.memories[id(owner), dtype][1]
        offset = (x.ctypes.data - owner.ctypes.data) // x.itemsize
        strides = tuple(stride // x.itemsize for stride in x.strides)
        if not x.size:
            return memory.reshape(x.shape)
        if self.kind == "xp":
            return memory._viewed(View.restride, x.shape, strides, offset)
        size = dtype.itemsize
        return np.ndarray(x.shape, dtype, memory, offset * size, [s * size for s in strides])

    def given_to(self, function):
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore", RuntimeWarning)
            return function(*self.arguments, **self.keywords)


def _lookup(call, namespace):
    if callable(call.function):
        return functools.partial(call.function, namespace)
    return functools.reduce(getattr, call.function.split("."), namespace)


def _is_handed_over(function):
    ufunc = getattr(function, "__self__", function)
    return isinstance(ufunc, np.ufunc) or hasattr(function, "_implementation")


def _pairs(got, want):
    """The leaves of two results, which must be nested alike."""
    if not isinstance(want, tuple | list):
        return [(got, want)]
    assert isinstance(got, tuple if isinstance(want, tuple) else list), f"got {type(got)}"
    assert len(got) == len(want)
    if hasattr(want, "_fields"):
        assert got._fields == want._fields
    return [pair for both in zip(got, want, strict=True) for pair in _pairs(*both)]


def _assert_equal(call, got, want):
    if not isinstance(want, np.ndarray | np.generic):
        if not isinstance(want, int | float | complex):
            assert got == want
            return
        got, want = xp.asarray(got), np.asarray(want)
    assert isinstance(got, xp.Array), f"got a {type(got).__name__}"
    if call.tolerance and want.dtype.kind in "fc":
        assert_close(got, want, *call.tolerance)
    else:
        assert_same(got, want)


def _check_refusal(call, function, ours, theirs):
    with pytest.raises(Exception) as refusal:
        theirs.given_to(_lookup(call, np))
    public = next(kind for kind in refusal.type.__mro__ if "._" not in kind.__module__)
    with pytest.raises(public, match=call.error):
        ours.given_to(function)


def _check_form(call, form):
    """Whether NumPy wrote to an operand."""
    on_device = form in ("device", "numpy")
    ours, theirs = _Operands(call, "xp" if on_device else form), _Operands(call, form)
    function = _lookup(call, np if form == "numpy" else xp)
    if form != "device" and not ours.arrays:
        return False
    if form == "numpy" and not _is_handed_over(function):
        return False
    if call.error:
        if on_device:
            _check_refusal(call, function, ours, theirs)
        return False
    before = [x.tobytes() for x in theirs.arrays]
    try:
        want = theirs.given_to(_lookup(call, np))
    except (AttributeError, TypeError):
        if form == "lists":  # NumPy itself needs an array here.
            return False
        raise
    if form == "lists" and narrowed(float) != np.float64:
        # The device narrows a list of floats before it computes, so NumPy must too.
        want = _Operands(call, "ndarrays").given_to(_lookup(call, np))
    for got, expected in _pairs(ours.given_to(function), want):
        if call.canonical is not None:
            _assert_equal(
                call, xp.asarray(call.canonical(ext.gather(got))), call.canonical(expected)
            )
        else:
            _assert_equal(call, got, expected)
        if on_device and isinstance(got, xp.Array) and got.size:
            for operand, model in zip(ours.arrays, theirs.arrays, strict=True):
                is_view = np.may_share_memory(expected, _owner(model))
                assert (got._contents is operand._contents) == is_view, f"a view: {is_view}"
        if expected is not None and expected is theirs.keywords.get("out"):
            assert got is ours.keywords["out"]
    for operand, model in zip(ours.arrays, theirs.arrays, strict=True):
        if on_device:
            _assert_equal(call, operand, model)
        else:
            np.testing.assert_array_equal(operand, model)
    return want is None or before != [x.tobytes() for x in theirs.arrays]


def check(call):
    """Make one case's call in each of its forms, and compare it with NumPy's."""
    writes = call.keywords.get("out") is not None
    for form in FORMS:
        # A function's methods and operators would be NumPy's own on host data.
        on_device_only = writes or callable(call.function)
        if form not in call.forms or (on_device_only and form in ("ndarrays", "lists")):
            continue
        try:
            writes |= _check_form(call, form)
        except BaseException as error:
            error.add_note(f"in the form {form!r} of {call}")
            raise
