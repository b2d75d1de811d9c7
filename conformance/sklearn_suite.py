"""Runs scikit-learn's own array API tests on xgpu."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from conformance import foreign

NAMESPACE = "xgpu"


def pytest_configure() -> None:
    """Make xgpu the only namespace that scikit-learn offers its tests, before they import it."""
    from sklearn.utils import _array_api

    def namespaces(*_: Any, **__: Any) -> Iterator[str]:
        yield NAMESPACE

    def with_dtypes(*_: Any, **__: Any) -> Iterator[tuple[str, None, str]]:
        return ((NAMESPACE, None, dtype) for dtype in ("float32", "float64"))

    def crossings() -> Iterator[tuple[Any, Any, str]]:
        for names in (("numpy", NAMESPACE), (NAMESPACE, "numpy")):
            source, target = (_array_api.NamespaceAndDevice(name, None) for name in names)
            yield source, target, " to ".join(names)

    _array_api.yield_namespaces = namespaces
    _array_api.yield_namespace_device_dtype_combinations = with_dtypes
    _array_api.yield_mixed_namespace_input_permutations = crossings


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """Collecting the files that cannot hold such a test would take most of a minute."""
    if not collection_path.match("test_*.py"):
        return None
    source = collection_path.read_text(encoding="utf-8")
    return None if "array_api" in source or "parametrize_with_checks" in source else True


def _names_xgpu(value: Any) -> bool:
    # An estimator check is a partial that holds its namespace as a keyword.
    if isinstance(keywords := getattr(value, "keywords", None), dict):
        return any(map(_names_xgpu, keywords.values()))
    name = getattr(value, "xp", value)
    return isinstance(name, str) and name == NAMESPACE


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    parametrised = [item for item in items if hasattr(item, "callspec")]
    ours = [item for item in parametrised if any(map(_names_xgpu, item.callspec.params.values()))]
    foreign.keep_only(config, items, ours)


if __name__ == "__main__":
    root = foreign.installed_root("sklearn")
    sys.exit(foreign.run(__doc__, ["conformance.sklearn_suite"], root, ["sklearn"]))
