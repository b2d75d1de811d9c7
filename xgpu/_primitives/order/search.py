"""Binary searches of a 1-D ascending table, for values of the same dtype."""

from xgpu._compiler.launch import THREADS, ceil_div, launch, reads, writes
from xgpu._compiler.map import copy
from xgpu._compiler.tape import replayed
from xgpu._compiler.view import View
from xgpu._primitives.order.sort import key_constants
from xgpu._runtime.dtypes import BOOL, INT64, NAMES, DType


@replayed
def searchsorted(table: View, values: View, *, right: bool = False, dtype: DType = INT64) -> View:
    """How many elements of the table come before each value; with `right`, its equals too."""
    out = View.empty(values.gpu, values.shape, dtype)
    if out.size:
        flat = values if values.is_contiguous else copy(values)
        launch(
            "order/search",
            key_constants(values.dtype) | {"I": NAMES[dtype]},
            {"table": reads(table), "values": reads(flat), "out": writes(out)},
            {
                "flip": 0,
                "right": int(right),
                "size": out.size,
                "length": table.size,
                "stride": table.strides[0],
            },
            groups=ceil_div(out.size, THREADS),
            cost=out.nbytes + values.nbytes * (1 + table.size.bit_length()),
            trusted=True,
        )
    return out


def contains(table: View, values: View) -> View:
    """Whether each value equals an element of the table."""
    return searchsorted(table, values, dtype=BOOL)
