"""Why a kernel was not fused with its neighbour. A profile shows the name and the text."""

import enum


class Reason(enum.Enum):
    # Fusion was not tried.
    OFF = "XGPU_FUSION is off"
    TOO_SMALL = "small work is fused only once it has been repeated often"
    TOO_NEW = "this is slow to compile, so it waits until the program has repeated itself"
    FAILED = "the device refused a fused kernel, or had no memory for it"
    PASSES = "one call takes several kernels"
    # The stretch ended.
    READ = "a result was read, waited for or shared before the next call"
    CUT = "the stretch of recorded calls was cut here, for its length, cost or memory"
    COSTLY = "a costly call was started at once"
    # The work does not fit together.
    TEMPLATE = "one is a fixed kernel, such as a sort, a scan, a scatter or a product"
    STORED = "the reader needs the result in memory, to look it up or to write into it"
    SEVERAL_RESULTS = "the kernel has several results"
    LONG_REDUCTION = "the reduction is spread over several workgroups"
    ROWS = "the reader does not run along the rows, or the partial results, that are reduced"
    INDEXING = "the reader's indices cannot be followed into the kernel"
    COVERAGE = "the result must be stored, and the reader does not visit each element once"
    OVERWRITTEN = "an operand is overwritten before the neighbour would read it"
    SHAPE = "they have different shapes"
    UNRELATED = "they share no array"
    RECOMPUTATION = "computing the values at each use would cost more than storing them"
    # The fused kernel would be too large.
    CODE_SIZE = "the fused kernel would have too much code"
    OPERANDS = "the fused kernel would have too many inputs, outputs or parameters"
    WORKGROUP_MEMORY = "the fused kernel would need too much workgroup memory"
    LOOP = "one has a long loop, or a user's function that must see only real elements"
