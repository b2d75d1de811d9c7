"""Writes the lines of a program, with one method for each kind of line."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

import numpy as np

from tools.fuzz.inputs import Shape
from tools.fuzz.operands import NoOperand, Operands, like
from tools.fuzz.twins import COPY, Mode, Twins, tame

T = TypeVar("T")
Statement = tuple[Mode, str]

# An entry that is repeated is chosen more often.
DTYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
DTYPES += ["float32", "float64", "complex64", *["float32"] * 4, "int32", "float64", "complex128"]
SMALL = [(7,), (16,), (33,), (4, 4), (5, 5), (3, 8), (17, 17), (2, 3, 4), (4, 4, 4), (1030,)]
SMALL += [(32, 20), (1,), (), (0, 3), (6, 1), (3, 2, 2, 3), (70, 70), (5000,)]
BIG = [(2**20,), (2**20 + 1,), (1024, 1024), (1025, 1027), (300, 3500), (2**18, 4), (70001,)]
# Calls on the whole of these are large, or nearly so, and calls on their slices are small.
AROUND_THRESHOLD = [(2**14,), (2**14 + 1,), (130, 130), (128, 128), (20, 30, 40), (150_000,)]
KINDS = ["view", "unary", "chain", "stencil", "where", "cast", "inplace", "shifted", "element"]
KINDS += ["gather", "scatter", "reduce", "reduce", "scan", "sort", "matmul", "join", "protocol"]
KINDS += ["linalg", "create", "housekeeping", "housekeeping"]
UNARY = ["-{}", "abs({})", "{}.copy()", "{} ** 2", "+{}", "xp.isnan({})", "xp.floor({})"]
OPERATORS = {"b": "& | ^ == + *", "c": "+ - ==", "f": "+ - * + - < >= != /"}
OPERATORS |= dict.fromkeys("iu", "+ - * + - < == >= & ^ | // % /")


def shape_of(a: np.ndarray, key: str) -> Shape:
    return eval(f"a[{key}]", {"a": a}).shape


class Writer(Operands):
    """A family keeps to one shape, a dtype or two and some kinds of line, so that they meet."""

    def __init__(
        self, twins: Twins, structure: Random, values: Random, big: bool, is_mixed: bool
    ) -> None:
        super().__init__(twins, structure, values)
        self.dtypes = [self.choose(DTYPES) for _ in range(self.choose([1, 1, 2]))]
        self.shape = self.choose(BIG if big and structure.random() < 0.2 else SMALL)
        self.kinds = [*structure.sample(KINDS, 7), "view", "binary", "inplace", "assign"]
        if is_mixed:
            self.kinds += ["visit", "visit"]
            self.shape = self.choose([self.shape, self.choose(AROUND_THRESHOLD)])

    def choose(self, options: Sequence[T]) -> T:
        return self.structure.choice(options)

    def statement(self) -> Statement | None:
        try:
            return getattr(self, self.choose(self.kinds))()
        except NoOperand:
            return None

    def view(self) -> Statement:
        x, a = self.pick()
        options = [f"{x}[{self.basic_key(a)}]"] * 5 + [
            f"{x}.T",
            f"xp.flip({x})" if a.ndim else f"{x}[...]",
        ]
        options += [f"xp.broadcast_to({x}, {(2, *a.shape)})"] * (a.size < 1e5)
        if a.dtype.kind == "c":
            options += [f"{x}.real", f"{x}.imag"]
        if a.ndim > 1:
            options += [f"{x}.mT", f"xp.moveaxis({x}, 0, -1)"]
            options += [f"xp.linalg.diagonal({x}, offset={self.values.choice([0, 1, -1])}).copy()"]
        if a.ndim and a.shape[-1] > 2 and a.size < 1e5:
            options += [f"np.lib.stride_tricks.sliding_window_view({x}, 2, axis=-1) * 1"]
        shape = self.choose([(-1,), a.shape[::-1], (2, -1), (-1, 4)])
        options += [f"xp.reshape({x}, {shape}, copy=False)"] * 2
        return "new", self.choose(options)

    def binary(self) -> Statement:
        x, a = self.pick()
        y = self.partner(a)
        op = self.choose(OPERATORS[a.dtype.kind].split())
        if self.structure.random() < 0.3:
            x, y = y, x
        return "rough" if op in ("/", "//", "%") else "new", f"{x} {op} {y}"

    def unary(self) -> Statement:
        x, _ = self.pick(lambda a: a.dtype.kind in "iuf")
        return "new", self.choose(UNARY).format(x)

    def chain(self) -> Statement:
        x, a = self.pick(lambda a: a.dtype.kind in "iuf")
        for _ in range(self.choose([2, 3, 5, 14, 27])):
            x = f"({x} {self.choose('+-+-*' if a.dtype.kind != 'f' else '+-')} {self.partner(a)})"
        return "new", x

    def stencil(self) -> Statement:
        x, _ = self.pick(lambda a: a.dtype.kind in "iuf" and a.ndim and a.shape[0] > 3)
        shifts = [self.choose([1, 2**k]) for k in range(self.structure.randint(2, 8))]
        return "new", f"stencil({x}, {shifts})"

    def where(self) -> Statement:
        x, a = self.pick(lambda a: a.dtype.kind != "c")
        y, z = self.partner(a), self.partner(a)
        y = x if y[0] == "(" else y
        z = f"({self.values.choice(['0', '1', '2'])})" if z[0] == "(" else z
        options = [f"xp.where({x} > 0, {y}, {z})", f"xp.where({x} != 0, {z}, {y})"]
        return "new", self.choose([*options, f"xp.maximum({x}, {y}) + 0"])

    def cast(self) -> Statement:
        x, a = self.pick()
        kinds = {"f": "fcb", "c": "cb"}.get(a.dtype.kind, "biufc")
        dtype = self.choose([name for name in DTYPES if np.dtype(name).kind in kinds])
        return "new", f"xp.astype({x}, xp.{dtype})"

    def inplace(self) -> Statement:
        x, a = self.pick()
        ops = {"b": "& | ^", "c": "+ -", "f": "+ - + *"}.get(a.dtype.kind, "+ - * ^ |").split()
        if self.structure.random() < 0.5:
            return "do", f"{x} {self.choose(ops)}= {self.partner(a)}"
        key = self.basic_key(a)
        return "do", f"{x}[{key}] {self.choose(ops)}= {self.partner(a, shape_of(a, key))}"

    def shifted(self) -> Statement:
        x, a = self.pick(lambda a: a.ndim and a.shape[0] > 2)
        k, n = self.choose([1, 2, a.shape[0] // 2]), a.shape[0]
        i, j = self.values.choice([0, k]), self.values.choice([0, k])
        y = self.pick(like(a))[0] if self.values.random() < 0.5 else x
        op, tail = self.choose(["", "+", "+"]), self.choose(["", "", "[::-1]"])
        return "do", f"{x}[{i}:{i + n - k}] {op}= {y}[{j}:{j + n - k}]{tail}{COPY}"

    def assign(self) -> Statement:
        x, a = self.pick()
        key = self.basic_key(a) if self.structure.random() < 0.7 else "..."
        return "do", f"{x}[{key}] = {self.assignable(a, shape_of(a, key))}"

    def element(self) -> Statement:
        x, a = self.pick(lambda a: a.ndim and a.size)
        at = [", ".join(str(self.values.randrange(n)) for n in a.shape) for _ in range(2)]
        first, second, value = f"{x}[{at[0]}]", f"{x}[{at[1]}]", self.values.choice([0, 1, 2])
        options = [("do", f"{first} = {second}"), ("new", first), ("do", f"{first} = {value}")]
        return self.choose(options)

    def gather(self) -> Statement:
        x, a = self.pick(lambda a: a.ndim and a.size)
        return "new", f"{x}[{self.fancy_key(x, a)}]"

    def scatter(self) -> Statement:
        x, a = self.pick(lambda a: a.ndim and a.size)
        key = self.fancy_key(x, a)
        try:
            shape = eval(f"{x}[{key}]", self.twins.want).shape
        except IndexError:
            shape = ()
        return "do", f"{x}[{key}] = {self.assignable(a, shape)}"

    def reduce(self) -> Statement:
        x, a = self.pick()
        exact = ["any", "all", "count_nonzero"]
        exact += ["max", "min", "argmax", "argmin"] * (a.dtype.kind != "c")
        sums = ["sum", "sum", "sum", "mean", "var", "linalg.vector_norm", "nansum"] * tame(a)
        f = self.choose(exact + sums + ["sum"] * (a.dtype.kind in "iu"))
        if not a.size and f not in exact:
            f = "sum"
        axis, keepdims = self.choose([None, *range(a.ndim)]), self.structure.random() < 0.3
        return "rough", f"xp.{f}({x}, axis={axis}, keepdims={keepdims})"

    def scan(self) -> Statement:
        x, a = self.pick(lambda a: a.ndim and (tame(a) or a.dtype.kind in "iu"))
        axis, initial = self.structure.randrange(a.ndim), self.values.random() < 0.3
        return "rough", f"xp.cumulative_sum({x}, axis={axis}, include_initial={initial})"

    def sort(self) -> Statement:
        x, a = self.pick(lambda a: a.ndim and a.dtype.kind != "c")
        axis = self.structure.randrange(a.ndim)
        side = self.values.choice(["left", "right"])
        order = f"xp.argsort({x}, axis={axis}, stable=True)"
        options = [f"xp.sort({x}, axis={axis}, stable=True)", order, f"xp.nonzero({x})[-1]"]
        options += [f"xp.searchsorted(xp.sort({x}.ravel()), {x}, side='{side}')"]
        options += [f"xp.take_along_axis({x}, {order}, axis={axis})"]
        if tame(a) and a.size and a.dtype.kind != "b":
            options += [f"xp.median({x}, axis={axis})", f"np.unique({x})"]
        return "rough", self.choose(options)

    def matmul(self) -> Statement:
        x, a = self.pick(
            lambda a: a.ndim and tame(a) and a.size < 2e6 and a.size // max(1, a.shape[-1]) < 2000
        )
        y, _ = self.pick(lambda b: b.shape == a.shape and tame(b))
        product = f"{x} @ {y}.mT" if a.ndim > 1 else f"{x} @ {y}"
        return "rough", self.choose([product, f"xp.vecdot({x}, {y})"])

    def join(self) -> Statement:
        x, a = self.pick(lambda a: a.ndim and a.size < 2e6)
        y, _ = self.pick(lambda b: b.shape == a.shape)
        axis, k = self.structure.randrange(a.ndim), self.values.randrange(-3, 4)
        options = [f"xp.concat([{x}, {y}], axis={axis})"]
        options += [f"xp.stack([{y}, {x}, {y}], axis={axis})"]
        options += [f"xp.roll({x}, {k}, axis={axis})", f"xp.repeat({x}, 2, axis={axis})"]
        options += [f"xp.full_like({x}, {abs(k)})"]
        options += [f"xp.tril({x}, k={k})", f"xp.triu({x}, k={k})"] * (a.ndim > 1)
        return "new", self.choose(options)

    def protocol(self) -> Statement:
        x, a = self.pick(lambda a: a.dtype.kind in "iuf" and a.ndim)
        y, z = (self.pick(like(a))[0] for _ in range(2))
        f = self.choose(["add", "subtract", "multiply"])
        options = [f"np.{f}({y}, {z}, out={x})", f"np.{f}({y}, {z}, out={x}, where={y} > 0)"]
        options += [f"np.copyto({x}, {y}.copy(), where={z} > 1)"]
        options += [f"np.clip({y}, 1, 3, out={x})", f"np.putmask({x}, {y} > 0, 2)"]
        return "do", self.choose(options)

    def linalg(self) -> Statement:
        n = self.choose([2, 3, 5, 9, 20, 40, 70])
        dtype = self.choose(["float32", "float32", "float64", "complex64"])
        shape = (*self.choose([(3,), (2, 2), (37,), ()]), n, n)
        f = self.choose(["inv", "cholesky", "solve", "eigvalsh", "svdvals"])
        tail = self.choose(["", ".mT"])
        seed, singular = self.values.randrange(99), self.values.random() < 0.3
        a = f"A(pages({seed}, {shape}, '{dtype}', {singular})){tail}"
        b = self.fresh(self.choose([(n,), (n, 2)]), dtype, finite=True)
        return "rough", f"xp.linalg.{f}({a}{', ' + b if f == 'solve' else ''})"

    def create(self) -> Statement:
        return "new", self.fresh(self.shape, self.choose(self.dtypes))

    def visit(self) -> Statement:
        x, _ = self.pick(lambda a: a.ndim and a.size)
        return "do", f"visit({x}, {self.values.choice([3, 60, 200])}, {self.values.random() < 0.5})"

    def housekeeping(self) -> Statement:
        x, _ = self.pick()
        draw = self.values.random()
        if draw < 0.4:
            return "do", f"touch({x})"
        if draw < 0.8 and len(self.twins.names) > 3:
            self.twins.names.remove(x)
            return "do", f"del {x}"
        self.twins.compare(x)
        return "do", f"np.asarray({x})"
