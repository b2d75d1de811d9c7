"""Small draws by rejection, of which a loop's next turns are drawn together.

Only the kernel gives a seed's values, and a wait for it costs far more than a small draw. Those
of a stream depend on nothing but its number, so one kernel can fill the ones that a loop will take.
"""

from functools import lru_cache
from math import gcd, prod
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._engine.devices import Device
from xgpu._engine.host import values_of
from xgpu._engine.placement import place
from xgpu._primitives.random.rejection import Distribution, sampled_streams
from xgpu._runtime.dtypes import NDArray, Shape

_MAX_STREAMS, _MAX_VALUES, _MAX_KEPT = 1024, 1 << 16, 16
# This many streams are drawn for each that was used of the last block.
_GROWTH = 4


class _Block:
    """The draws of one form, from streams at equal steps."""

    def __init__(self) -> None:
        self.drawn: tuple[int, int, Any] = 0, 0, ()
        """The first stream, the step, and a row of values for each. Threads replace it whole."""
        self.last = self.uses = 0


@lru_cache(_MAX_KEPT, typed=True)
def _block_of(*form: Any) -> _Block:
    return _Block()


def small_draw(
    op: str,
    device: Device,
    stream: tuple[int, int],
    shape: Shape,
    distribution: Distribution,
    parameters: list[np.generic],
) -> NDArray:
    """The values of `sampled` on the host, as a new array."""
    (key, number), size = stream, prod(shape)
    block = _block_of(device, key, size, distribution, *parameters)
    first, step, rows = block.drawn
    row, rest = divmod(number - first, step or 1)
    if rest or not 0 <= row < len(rows):
        gap = number - block.last
        count = min(_GROWTH * block.uses, _MAX_STREAMS, _MAX_VALUES // size)
        step, count = (gcd(step, gap), count) if count and 0 < gap < 1 << 16 else (0, 1)
        streams = np.uint64(key), np.uint64(number), np.uint32(step)
        given = device, *streams, (count, size + -size % 4), distribution, *parameters
        rows = values_of(place(Array, op, sampled_streams, device, given), False)
        block.drawn, block.uses, row = (number, step, rows), 0, 0
    block.last = number
    block.uses += 1
    return rows[row, :size].reshape(shape).copy()
