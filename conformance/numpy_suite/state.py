"""The namespace under test, and what the running test has done with it."""

import importlib
import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy

xp: Any = importlib.import_module(os.environ.get("NUMPY_SUITE_NAMESPACE", "xgpu"))
# On NumPy itself nothing is excused or set apart, so a fault of the runner shows as a failure.
IS_CONTROL = xp is numpy
NUMPY_ROOT = str(Path(numpy.__file__).parent) + os.sep
XP_ROOT = str(Path(xp.__file__).parent) + os.sep
Array = type(xp.zeros(1))


@dataclass
class State:
    collecting: bool = False
    needs: list[str] = field(default_factory=list)  # What it has used that is out of scope.
    reworded: bool = False  # Whether an error or a notice has differed from NumPy's.
    reached: bool = False  # Whether it has run the namespace's code, or compared its arrays.
    refused: Counter[str] = field(default_factory=Counter)  # Calls that NumPy made, at import.

    def start_test(self) -> None:
        self.needs, self.reworded, self.reached = [], False, False


state = State()


def numpy_test_file(path: object) -> str | None:
    """The path below NumPy's folder, if this is one of its test files."""
    name = str(path)
    if name.startswith(NUMPY_ROOT) and re.search(r"[\\/]tests[\\/]test_\w+\.py$", name):
        return name.removeprefix(NUMPY_ROOT).replace(os.sep, "/")
    return None


def mapped(change: Callable[[Any], Any], tree: Any) -> Any:
    """Nested dictionaries, lists and tuples with each leaf changed."""
    if type(tree) is dict:
        return {name: mapped(change, branch) for name, branch in tree.items()}
    if type(tree) in (list, tuple):
        return type(tree)(mapped(change, branch) for branch in tree)
    if isinstance(tree, tuple) and hasattr(tree, "_make"):
        return tree._make(mapped(change, branch) for branch in tree)
    return change(tree)
