"""Factors a transform's length into passes over memory, and a pass into stages in a workgroup."""

import math
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from xgpu._compiler.view import ceil_div, next_power_of_two
from xgpu._runtime.adapters import DeviceInfo, compiles_slowly, emulates
from xgpu._runtime.dtypes import DType

PRIMES = (31, 29, 23, 19, 17, 13, 11, 7, 5, 3, 2)
MAX_RADIX = 16
# FXC takes over 3 s on a kernel whose threads hold more, or whose tile is larger.
MAX_FXC_RADIX = 8
_MAX_FXC_THREADS = 128
# In software float64, a longer pass would be interpreted.
MAX_EMULATED_RADIX, MAX_EMULATED_LENGTH = 4, 16
MAX_THREADS = 512
# No workgroup can convolve a longer line.
_MAX_CONVOLVED_LENGTH = MAX_THREADS * MAX_RADIX // 2
# Above this a tile is exchanged in halves even if it fits, so that more workgroups run at once.
MAX_UNSPLIT_BYTES = 24 << 10
ROW_THREADS = 128
COLUMN_THREADS = 256
# The least and the preferred run of adjacent bytes, where neighbouring threads take a line each.
MIN_RUN_BYTES = 32
RUN_BYTES = 128
_BANK_BYTES = 128


class Limits(NamedTuple):
    itemsize: int
    workgroup_bytes: int
    threads: int
    radix: int = MAX_RADIX
    length: int = 1 << 31
    """Of a pass."""


def limits_of(info: DeviceInfo, dtype: DType) -> Limits:
    limits = Limits(dtype.itemsize, info.max_workgroup_bytes, info.max_workgroup_invocations)
    if emulates(info, dtype):
        return limits._replace(radix=MAX_EMULATED_RADIX, length=MAX_EMULATED_LENGTH)
    return limits._replace(radix=MAX_FXC_RADIX) if compiles_slowly(info, dtype) else limits


class Stage(NamedTuple):
    radix: int
    span: int
    """The product of the earlier radices."""
    butterflies: int
    """In one line."""
    turns: int
    """The butterflies of one thread."""
    gap: int
    """Unused cells after each `span * radix` results, which spread writes over the banks."""


class Tile(NamedTuple):
    """How a workgroup of `lines * lanes` threads transforms `lines` lines."""

    stages: tuple[Stage, ...]
    lines: int
    lanes: int
    pitch: int
    """The cells of workgroup memory from one line to the next."""
    split: bool
    """Real and imaginary parts are exchanged in turn, through half the memory."""
    reads_across: bool
    writes_across: bool
    convolves: bool = False
    """The stages make two transforms of at least twice a line, for Bluestein's convolution."""

    @property
    def length(self) -> int:
        """Of one transform in the workgroup."""
        return self.stages[0].radix * self.stages[0].butterflies

    def butterflies(self) -> list[tuple[int, int]]:
        """The lengths transformed in registers, each with the factor it splits by, or 1."""
        found: dict[int, int] = {}
        waiting = [stage.radix for stage in self.stages]
        for n in waiting:
            found[n] = max(d for d in range(1, math.isqrt(n) + 1) if n % d == 0)
            if found[n] > 1:
                waiting += [found[n], n // found[n]]
        return sorted(found.items())

    @staticmethod
    def root(k: int, n: int) -> tuple[float, float]:
        """The parts of exp(-2 pi i k / n), from an angle small enough to be accurate."""
        quadrant = round(4 * k / n)
        angle = math.pi * (4 * k - quadrant * n) / (2 * n)
        z = complex(math.cos(angle), -math.sin(angle)) * (1, -1j, -1, 1j)[quadrant % 4]
        return z.real, z.imag


class Pass(NamedTuple):
    radix: int
    tile: Tile | None
    """None for the direct kernel."""


@lru_cache(maxsize=1024)
def _prime_factors(n: int) -> tuple[int, ...] | None:
    """Largest first; None if one is too large for any pass."""
    factors, prime = [], 2
    while prime <= min(n, _MAX_CONVOLVED_LENGTH):
        if n % prime:
            prime = prime + 1 if prime * prime < n else n
        else:
            factors.append(prime)
            n //= prime
    return tuple(factors[::-1]) if n == 1 else None


def small_factors(n: int) -> tuple[int, ...] | None:
    """The prime factors, largest first; None if one is too large for a butterfly."""
    factors = _prime_factors(n)
    return None if factors and factors[0] > PRIMES[0] else factors


def convolution_lengths(n: int) -> list[int]:
    """Those that Bluestein's convolution may have: a power of two, or three or five times one."""
    return [odd * next_power_of_two(ceil_div(2 * n - 1, odd)) for odd in (1, 3, 5)]


def _balanced(n: int, parts: int) -> list[int]:
    """At most this many factors of about equal size, largest first."""
    factors = [1] * parts
    for prime in _prime_factors(n) or ():
        factors[factors.index(min(factors))] *= prime
    return sorted((factor for factor in factors if factor > 1), reverse=True)


@lru_cache(maxsize=1024)
def direct_passes(n: int) -> tuple[Pass, ...]:
    """One for each prime factor, with twos taken in pairs."""
    factors = small_factors(n) or ()
    fours, twos = divmod(factors.count(2), 2)
    radices = [4] * fours + [2] * twos + [factor for factor in factors if factor > 2]
    return tuple(Pass(radix, None) for radix in radices or [1])


def _radices(length: int, across: bool, most: int) -> list[int]:
    # One thread to a whole row would read and write memory with a stride.
    fewest = 1 if across or length < 8 else 2
    options = (_balanced(length, parts) for parts in count(fewest))
    return next(found for found in options if all(r <= most or r in PRIMES for r in found))


def _stages(radices: list[int], lanes: int) -> list[Stage]:
    stages, span, length = [], 1, math.prod(radices)
    for radix in radices:
        gap = span if span < 16 and radix % 2 == 0 and span * radix < length else 0
        stages.append(Stage(radix, span, length // radix, ceil_div(length // radix, lanes), gap))
        span *= radix
    return stages


def _tile(line: int, reads_across: bool, writes_across: bool, limits: Limits) -> Tile | None:
    """None if lines of this length do not fit a workgroup."""
    if small_factors(line) is not None:
        return _tile_of(line, reads_across, writes_across, False, limits)
    tiles = [
        _tile_of(length, reads_across, writes_across, True, limits)
        for length in convolution_lengths(line)
    ]
    return min(filter(None, tiles), key=lambda t: t.length * len(t.stages), default=None)


def _tile_of(
    length: int, reads_across: bool, writes_across: bool, convolves: bool, limits: Limits
) -> Tile | None:
    if length > limits.length:
        return None
    radices = _radices(length, reads_across, limits.radix)
    # A thread holds what its largest butterfly takes, or more if the line would not fit otherwise.
    for held in radices[0], max(radices[0], limits.radix):
        lanes = max(ceil_div(length // radix, held // radix) for radix in radices)
        if lanes <= min(limits.threads, MAX_THREADS):
            break
    stages = _stages(radices, lanes)
    if convolves:
        # In reverse order, the second transform starts from the registers where the first ends.
        stages += _stages(radices[::-1], lanes)
    cells = max(length + length // (s.span * s.radix) * s.gap for s in stages)

    if reads_across:
        least = MIN_RUN_BYTES // limits.itemsize
        lines = max(
            RUN_BYTES // limits.itemsize, next_power_of_two(COLUMN_THREADS // lanes + 1) // 2
        )
    else:
        least, lines = 1, max(1, ROW_THREADS // lanes)
    while lines >= least:
        for split in (False, True):
            cell_bytes = limits.itemsize // (1 + split)
            banks = _BANK_BYTES // cell_bytes
            stagger = max(1, banks // lines) if reads_across else lanes
            pitch = cells + (stagger - cells) % banks
            memory = lines * pitch * cell_bytes if len(stages) > 1 else 0
            fits = memory <= limits.workgroup_bytes and (split or memory <= MAX_UNSPLIT_BYTES)
            if fits and lines * lanes <= min(limits.threads, MAX_THREADS):
                across = reads_across, writes_across
                return Tile(tuple(stages), lines, lanes, pitch, split, *across, convolves)
        lines //= 2
    return None


@lru_cache(maxsize=1024)
def tiled_passes(n: int, rows: bool, limits: Limits) -> tuple[Pass, ...]:
    """The fewest passes that fit, or none. `rows` says that the transformed axis is innermost."""
    factors = _prime_factors(n) or ()
    if limits.radix <= MAX_FXC_RADIX:
        limits = limits._replace(threads=min(limits.threads, _MAX_FXC_THREADS))
        # A prime's butterfly cannot be split, and a convolution is twice the code.
        if max(factors, default=1) > MAX_FXC_RADIX:
            return direct_passes(n) if small_factors(n) else ()
    for parts in range(1, len(factors) + 1):
        passes = tuple(
            Pass(length, _tile(length, parts > 1 or not rows, index > 0 or not rows, limits))
            for index, length in enumerate(_balanced(n, parts))
        )
        if all(tile for _, tile in passes):
            return passes
    return ()
