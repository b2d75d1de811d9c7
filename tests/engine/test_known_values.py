"""What one read has told spares the next, until the values change."""

import numpy as np
import pytest

import xgpu as xp
from xgpu import ext


def test_indices_that_are_computed_again_are_checked_again():
    table, offsets = xp.arange(9, dtype="f"), xp.asarray(np.int32([0, 3, 6]))
    labels = xp.asarray(np.int32([2, 0, 1, 3]))
    assert table.take(labels[:3] + offsets).tolist() == [2, 3, 7]

    def written_after():
        indices = labels[:3] + offsets
        indices[0] = 9
        return indices

    for indices in lambda: labels[1:] + offsets, lambda: labels[:3] * offsets * 2, written_after:
        with pytest.raises(IndexError):
            table.take(indices())
        table.take(labels[:3] + offsets)
    for operand in labels, offsets:
        operand[2] += 2
        with pytest.raises(IndexError):
            table.take(labels[:3] + offsets)
        operand[2] -= 2
        ext.synchronize()
        table.take(labels[:3] + offsets)
    table.take(offsets + 2)
    with pytest.raises(IndexError):
        table.take(offsets + 3)


@pytest.mark.parametrize("size", [8, 1 << 16])
def test_distinct_values_are_counted_once(size):
    labels = xp.asarray(np.arange(size, dtype="i4") % 3)
    assert xp.unique_values(labels).tolist() == [0, 1, 2]
    with ext.record() as ledger:
        counted = xp.unique_counts(labels)
    assert not ledger.bytes_downloaded and int(counted.counts.sum()) == size
    assert xp.unique_values(labels[::3]).tolist() == [0]
    labels[1] = 5
    assert xp.unique_values(labels[::3]).tolist() == [0]
    assert xp.unique_values(labels).tolist() == [0, 1, 2, 5]
