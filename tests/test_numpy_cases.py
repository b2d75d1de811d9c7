"""The comparison with NumPy must be able to fail, in each way that it claims."""

import numpy as np
import pytest
from numpy_cases import Fixed, Host, case, check, table

A = np.arange(6.0).reshape(2, 3)

test_agreement = table(
    case("flip", A.T[::2]),
    case("reshape", A.T, (6,)),
    case("concat", [A, A[::-1]]).over(["int32", "float32"]),
    case("take", A, Fixed(np.array([1, 0])), axis=1).over(["float32"]),
    case("take", A, Host(np.array([1, 0])), axis=1),
    case("reshape", A, (4,)).raises(),
    case("exp", A).close(),
    case("broadcast_arrays", A, np.array(2.0), A[0]),
    case("flip", A[:0]),
    case(lambda xp, a, b: a.__setitem__(..., b), A[0], A[0, ::-1]),
)


def differing(ours, theirs):
    return case(lambda xp, a: (theirs if xp is np else ours)(a), A)


@pytest.mark.parametrize(
    "call",
    [
        differing(lambda a: a + 1, lambda a: a + 2),
        differing(lambda a: a + 1e-3, lambda a: a + 0).close(),
        differing(lambda a: a.astype("int32"), lambda a: a.astype("int64")),
        differing(lambda a: a[None], lambda a: a[...]),
        differing(lambda a: [a], lambda a: (a,)),
        differing(lambda a: a.copy(), lambda a: a[...]),
        differing(lambda a: a[...], lambda a: a.copy()),
        differing(np.asarray, lambda a: a.copy()),
        differing(lambda a: None, lambda a: a.fill(0)),
        differing(lambda a: a, lambda a: a[9]).raises(),
        differing(lambda a: a[9], lambda a: a).raises(),
    ],
)
def test_a_difference_fails(call):
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        check(call)
