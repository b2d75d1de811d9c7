"""A few eigenpairs of a Hermitian operator, by Lanczos with thick restarts (Wu and Simon, 2000).

The vectors stay on the device. The host reads the small projected matrix once in a cycle, and says
which sums of them to keep.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import ArpackError

import xgpu as xp
from xgpu._api.array import Array
from xgpu._runtime.dtypes import DType, NDArray, real_dtype
from xgpu._scipy.sparse_linalg.basis import Basis
from xgpu._scipy.sparse_linalg.iteration import Schedule
from xgpu._scipy.sparse_linalg.operands import Operand, Product

# For each end of the spectrum that is wanted, a score that is higher for a better value.
SCORES: dict[str, tuple[Any, ...]] = {
    "LM": (np.abs,),
    "SM": (lambda values: -np.abs(values),),
    "LA": (np.positive,),
    "SA": (np.negative,),
    "BE": (np.positive, np.negative),
}
# A search for missed copies ends once the best Ritz pair is this accurate, relative to its distance
# from where one would be. By then a copy would have grown by many orders of magnitude.
_SEARCH_ACCURACY = 0.03
# New directions must differ from the start, and so from what any likely seed gives.
_SEED = 0x9E3779B97F4A7C15


def random_block(rng: Any, shape: tuple[int, ...], dtype: DType) -> Array:
    """From SciPy's `rng` argument. None is a fixed seed, so that each run has the same bits."""
    if isinstance(rng, np.random.RandomState):
        rng = rng.randint(2**31)
    if not isinstance(rng, xp.random.Generator):
        seed = np.random.default_rng(0 if rng is None else rng).integers(2**63)
        rng = xp.random.default_rng(int(seed))
    return rng.standard_normal(shape, dtype=real_dtype(dtype)).astype(dtype, copy=False)


class Problem(NamedTuple):
    operator: Operand
    B: Product | None
    """The matrix of the inner product in which the operator is Hermitian."""
    k: int
    which: str
    tol: float
    is_inverse: bool = False
    """Whether it is an inverse, whose small eigenvalues may be accurate beside huge ones."""


class Lanczos:
    """With a basis of `size` vectors. The first few may be locked, as eigenvectors."""

    def __init__(self, op: str, problem: Problem, size: int, start: Array) -> None:
        self._op, self._problem, self._size, self._n = op, problem, size, start.size
        self._dtype, self._eps = start.dtype, float(np.finfo(start.dtype).eps)
        self._basis = Basis(op, size + 1, start.size, start.dtype, problem.B)
        self._schedule = Schedule(start, problem.operator)
        self._matrix = np.zeros((size + 1, size + 1))
        """The lower triangle of the projected matrix."""
        self._locked = np.zeros(0)
        self._kept, self._draws, self._scale = 0, 0, 0.0
        self._is_delicate = False
        """Whether a step must take both of its passes over the whole basis."""
        self._begin(0, start)

    def _begin(self, row: int, start: Array | None = None) -> None:
        """Puts a new direction in a row. In the operator's range, a singular B can see it."""
        basis, problem = self._basis, self._problem
        for attempt in range(4):
            if start is None or attempt:
                self._draws += 1
                start = random_block((_SEED, self._draws), (self._n,), self._dtype)
            is_mapped = problem.is_inverse and problem.B is not None and attempt < 2
            basis.put(row, problem.operator.product(start) if is_mapped else start)
            notes = basis.notes(row, row + 1)
            if notes.lengths[0] > notes.corrections[0]:
                return
        self._fail("found no new direction: the operator has NaN, or M has too low a rank")

    def _fail(self, reason: str) -> None:
        raise ArpackError(-9999, {-9999: f"{self._op} {reason}"})

    def _repair(self, row: int) -> float:
        """For a vector that cancellation has spoiled. Gives the share of it that was new."""
        basis, self._is_delicate = self._basis, True
        basis.put(row, basis.vectors[row].copy())
        notes = basis.notes(row, row + 1)
        if notes.lengths[0] > max(notes.corrections[0], self._eps**0.5):
            return float(notes.lengths[0])
        self._begin(row)
        return 0.0

    def _expand(self) -> None:
        basis, matrix, product = self._basis, self._matrix, self._problem.operator.product
        done, run = self._kept, self._size
        while done < self._size:
            stop = min(done + run, self._size)
            for row in range(done, stop):
                first = 0 if self._is_delicate or row == self._kept else row - 1
                basis.put(row + 1, product(basis.vectors[row]), first)
                self._schedule.end_stretch(basis.store)
            run *= 2
            for length, column, correction in zip(*basis.notes(done + 1, stop + 1), strict=True):
                if not np.isfinite(length + correction):
                    self._fail("met NaN or an infinity in a product")
                matrix[done, done], matrix[done + 1, done] = column[done].real, length
                done += 1
                if done == self._n:
                    matrix[done, done - 1] = 0
                elif length <= correction:
                    matrix[done, done - 1] *= self._repair(done)
                    run = 1  # The steps after it are lost, and may be again.
                    break

    def _solve_projection(self) -> None:
        """Finds the Ritz values, their weights in the basis, and the errors of the pairs."""
        locked, size = len(self._locked), self._size
        values, vectors = np.linalg.eigh(self._matrix[locked:size, locked:size])
        self._scale = max(0 if self._problem.is_inverse else self._scale, abs(values).max())
        self._values = np.concatenate([self._locked, values])
        self._weights = np.eye(size)
        self._weights[locked:, locked:] = vectors.T
        self._couplings = self._matrix[size, size - 1] * self._weights[:, -1]
        allowed = np.maximum(self._problem.tol * abs(self._values), self._eps * self._scale)
        self._is_converged = abs(self._couplings) <= allowed
        self._margins = allowed + 8 * self._eps * np.maximum(self._scale, abs(self._values))

    def _ends(self, count: int) -> list[tuple[Any, NDArray]]:
        """For each end, its score and its share of the best pairs. A locked pair wins a tie."""
        scores, ends = SCORES[self._problem.which], []
        bonus = self._margins * (np.arange(self._size) < len(self._locked))
        for number, score in enumerate(scores):
            share = len(range(number, count, len(scores)))
            best = np.argsort(-score(self._values) - bonus, kind="stable")[:share]
            ends.append((score, best))
            bonus[best] = -np.inf
        return ends

    def _best(self, count: int) -> NDArray:
        return np.sort(np.concatenate([chosen for _, chosen in self._ends(count)]))

    def _restart(self, chosen: NDArray, locks: bool = False) -> None:
        """Keeps some pairs. Unless they are all locked, the next vector goes on from them."""
        count, matrix = len(chosen), self._matrix
        self._basis.restart(self._weights[chosen])
        self._locked = self._values[chosen if locks else chosen[chosen < len(self._locked)]]
        self._kept, matrix[:] = count, 0
        matrix[range(count), range(count)] = self._values[chosen]
        if locks:
            self._begin(count)
        else:
            matrix[count, :count] = self._couplings[chosen]

    def _may_miss_copies(self, has_searched: bool) -> bool:
        """One start gives one vector of each eigenvalue, so a search must begin from another."""
        values, first = self._values, len(self._locked)
        for score, chosen in self._ends(self._problem.k):
            scores = score(values)
            least = scores[chosen].min(initial=np.inf)
            for index in chosen[scores[chosen] > least + 2 * self._margins[chosen]]:
                if not has_searched:
                    return True
                rival = first + np.argmin(distances := abs(values[first:] - values[index]))
                if abs(self._couplings[rival]) > _SEARCH_ACCURACY * distances.min():
                    return True
        return False

    def _dominant(self, wanted: NDArray) -> NDArray | None:
        """The pairs to lock, if some are so large that their rounding would drown the others."""
        sizes, is_locked = abs(self._values[wanted]), wanted < len(self._locked)
        if not self._problem.is_inverse or self._size - self._problem.k < 2:
            return None
        is_huge = (sizes > sizes.min() * self._eps**-0.25) & (sizes > self._scale / 2) & ~is_locked
        is_huge &= self._is_converged[wanted]
        return wanted[is_huge | is_locked] if is_huge.any() else None

    def run(self, limit: int) -> tuple[NDArray, Array]:
        """The wanted values that converge in `limit` cycles, and their vectors as rows."""
        k, size, cycle, last = self._problem.k, self._size, 0, limit
        while True:
            self._expand()
            self._solve_projection()
            wanted, cycle = self._best(k), cycle + 1
            has_all, is_old = self._is_converged[wanted].all(), wanted[-1] < len(self._locked)
            if cycle >= limit:
                break
            if (dominant := self._dominant(wanted)) is not None:
                self._restart(dominant, locks=True)
                continue
            can_search = k + 3 <= size < self._n and not (is_old and cycle >= last)
            if has_all and not (can_search and self._may_miss_copies(is_old)):
                break
            if has_all and not is_old:
                last = 2 * cycle + 2
                self._restart(wanted, locks=True)
            else:
                self._restart(self._best(k + (size - k) * 2 // 5))
        found = wanted[self._is_converged[wanted]]
        return self._values[found], self._purified(found)

    def _purified(self, found: NDArray) -> Array:
        """The vectors of some pairs, less what a singular B has let grow in its null space."""
        basis, problem = self._basis, self._problem
        vectors = basis.combined(self._weights[found])
        if not (problem.is_inverse and problem.B is not None and problem.which == "LM"):
            return vectors
        order = np.argsort(-abs(self._values[found]), kind="stable")
        for row, index in enumerate(order.tolist()):
            basis.put(row, problem.operator.product(vectors[index]))
            vectors[index] = basis.vectors[row]
        return vectors
