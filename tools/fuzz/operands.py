"""Chooses the arrays, scalars and indices of a line, as source text."""

import contextlib
from collections.abc import Callable
from random import Random

import numpy as np

from tools.fuzz.inputs import Shape
from tools.fuzz.twins import COPY, Twins

INTS = ["0", "1", "2", "3", "-1", "-3", "7", "100", "127", "128", "255", "256", "-129"]
INTS += ["2**31", "2**40", "2**63", "-2**63", "2**64", "True"]
FLOATS = ["0.0", "-0.0", "1.0", "2.0", "0.5", "-1.5", "3.0", "nan", "inf", "-inf", "1e39", "0.25"]
# Each list starts with this many everyday values.
EVERYDAY = 7


class NoOperand(Exception):
    """The program has no array of the kind that a line needs."""


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    pairs = zip(shape[::-1], target[::-1], strict=False)
    return len(shape) <= len(target) and all(m in (1, n) for m, n in pairs)


def like(a: np.ndarray) -> Callable[[np.ndarray], bool]:
    return lambda b: (b.shape, b.dtype) == (a.shape, a.dtype)


class Operands:
    """`structure` makes the same choices in each program of a family, and `values` does not."""

    def __init__(self, twins: Twins, structure: Random, values: Random) -> None:
        self.twins, self.structure, self.values = twins, structure, values

    def pick(self, test: Callable[[np.ndarray], object] = lambda a: True) -> tuple[str, np.ndarray]:
        """The structural choice, or sometimes another array that looks like it."""
        reference = self.twins.reference
        names = [name for name in self.twins.names if test(reference(name))]
        recency = self.structure.random() ** 0.6
        if not names:
            raise NoOperand
        name = names[int(recency * len(names))]
        if self.values.random() < 0.2:
            alike = like(reference(name))
            name = self.values.choice([other for other in names if alike(reference(other))])
        return name, reference(name)

    def scalar(self, a: np.ndarray) -> str:
        if a.dtype.kind == "b":
            return self.values.choice(["True", "False"])
        floats = self.structure.random() < (0.7 if a.dtype.kind in "fc" else 0.1)
        pool = FLOATS if floats else INTS
        if self.values.random() < 0.7 or a.dtype.kind == "c":
            pool = pool[:EVERYDAY]
        return f"({self.values.choice(pool)})"

    def fresh(self, shape: Shape, dtype: object, finite: bool = False) -> str:
        seed, special = self.values.randrange(999), self.values.random() < 0.25
        return f"A(data({seed}, {shape}, '{dtype}', {special and not finite}))"

    def partner(self, a: np.ndarray, shape: Shape | None = None) -> str:
        """A scalar or an array that combines with `a`, or with a part of it of this shape."""
        target, draw = a.shape if shape is None else shape, self.structure.random()

        def suits(b: np.ndarray) -> bool:
            return broadcasts_to(b.shape, target) and np.iscomplexobj(b) == np.iscomplexobj(a)

        if draw < 0.3:
            return self.scalar(a)
        if draw < 0.9:
            with contextlib.suppress(NoOperand):
                return self.pick(suits)[0]
        return self.fresh(target, a.dtype)

    def assignable(self, a: np.ndarray, shape: Shape) -> str:
        """A partner whose cast to the dtype of `a` is well defined."""
        y = self.partner(a, shape)
        if y not in self.twins.names:
            return y
        if np.can_cast(self.twins.reference(y).dtype, a.dtype, "same_kind"):
            return y + COPY
        return self.fresh(shape, a.dtype)

    def cut(self, n: int) -> str:
        """A slice whose length belongs to the structure, and whose start may not."""
        step, share = self.structure.choice([1, 1, 1, 2, -1, 3, -2]), self.structure.random()
        if share < 0.3 or n < 2:
            return f"::{step}"
        span = max(1, int(n * share))
        chooser = self.values if self.values.random() < 0.4 else Random(n + span)
        start = chooser.randrange(n - span + 1)
        if step > 0:
            return f"{start}:{start + span}:{step}"
        return f"{start + span - 1}:{start - 1 if start else ''}:{step}"

    def basic_key(self, a: np.ndarray) -> str:
        structure = self.structure
        parts = [
            str(self.values.randrange(-n, n)) if n and structure.random() < 0.15 else self.cut(n)
            for n in a.shape
        ]
        if structure.random() < 0.1:
            parts.insert(structure.randrange(len(parts) + 1), "None")
        return ", ".join([*parts, "..."])

    def fancy_key(self, name: str, a: np.ndarray) -> str:
        """A mask, or index arrays that are now and then out of bounds."""
        structure, values = self.structure, self.values
        axis = structure.randrange(a.ndim)
        if structure.random() < 0.35:
            if structure.random() < 0.5 and a.dtype.kind != "c":
                return f"{name} > {values.choice([0, 1, 2])}"
            return ":, " * axis + self.fresh(
                a.shape[axis : axis + structure.choice([1, 2])], "bool"
            )
        shape = structure.choice([(3,), (9,), (2, 2), (1,)])
        dtype = structure.choice(["int64", "int32", "int8", "uint8"])
        parts = [":"] * a.ndim
        for i in {axis, structure.randrange(a.ndim)}:
            extent = min(a.shape[i] + (values.random() < 0.03), 127)
            indices = f"index({values.randrange(99)}, {shape}, {extent}, '{dtype}')"
            parts[i] = structure.choice([f"A({indices})", indices])
        return ", ".join(parts)
