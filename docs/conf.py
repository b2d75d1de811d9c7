"""Sphinx's settings for `make docs`, and the directive that lists a module in the reference."""

import inspect
import sys
from pathlib import Path
from typing import Any

import numpy as np
from docutils.nodes import Node
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

sys.path.insert(0, str(Path(__file__).parent.parent))

import xgpu
from tools.public_names import is_ours, members

project = "xgpu"
release = xgpu.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = f"xgpu {release}"
html_show_copyright = False
myst_heading_anchors = 3
# Docstrings mark code with single backticks, and say in words what each argument may be.
default_role = "literal"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"


def _is_own(kind: type, member: str) -> bool:
    """Not inherited from Python or another library."""
    return any(member in vars(base) for base in kind.__mro__ if is_ours(base))


def _entry(module: str, name: str, value: Any) -> str:
    if inspect.isclass(value):
        own = [key for key in dir(value) if not key.startswith("_") and _is_own(value, key)]
        listed = f"\n   :members: {', '.join(own)}\n   :undoc-members:" if own else ""
        return f".. autoclass:: {module}.{name}{listed}"
    if callable(value):
        return f".. autofunction:: {module}.{name}"
    return f".. data:: {name}\n\n" + "\n".join(
        f"   {line}" for line in (inspect.getdoc(value) or "").splitlines()
    )


class Namespace(SphinxDirective):
    """Every name of a module's `__all__`. Those that are not xgpu's own are only listed."""

    required_arguments = 1

    def run(self) -> list[Node]:
        (module,) = self.arguments
        values, entries, aliases, others = members(module), [], [], []
        for name, value in values.items():
            own_name = getattr(value, "__name__", name)
            if is_ours(value) and own_name != name and values.get(own_name) == value:
                aliases.append(f"`{name}` is `{own_name}`.")
            elif is_ours(value) and not isinstance(value, np.dtype):
                entries.append(_entry(module, name, value))
            else:
                others.append(f"`{name}`")
        listed = (
            [f"Constants, dtypes and NumPy's own names: {', '.join(others)}."] if others else []
        )
        parts = [f".. automodule:: {module}", *listed, " ".join(aliases), *entries]
        return self.parse_text_to_nodes("\n\n".join(parts))


def setup(app: Sphinx) -> None:
    app.add_directive("namespace", Namespace)
