"""Runs scikit-learn's estimator check on xgpu, for each estimator that takes the array API.

Unlike scikit-learn's own suite, it compares every fitted value and prediction with NumPy's.
"""

import sys

import pytest

from conformance import foreign


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    from sklearn.utils import get_tags
    from sklearn.utils._test_common import instance_generator as instances
    from sklearn.utils.estimator_checks import check_array_api_input

    cases = []
    for kind in instances._tested_estimators():
        for estimator in instances._yield_instances_for_check(check_array_api_input, kind):
            tags = get_tags(estimator)
            if tags.array_api_support and tags.input_tags.two_d_array:
                cases.append(pytest.param(estimator, id="".join(str(estimator).split())))
    metafunc.parametrize("estimator", cases)
    metafunc.parametrize("dtype", ["float32", "float64"])


def test_estimator(estimator: object, dtype: str) -> None:
    from sklearn.utils.estimator_checks import check_array_api_input_and_values

    check_array_api_input_and_values(type(estimator).__name__, estimator, "xgpu", dtype_name=dtype)


if __name__ == "__main__":
    here = "conformance/sklearn_checks.py"
    sys.exit(foreign.run(__doc__, [], foreign.HERE.parent, [here]))
