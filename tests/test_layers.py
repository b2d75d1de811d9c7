import ast
from graphlib import TopologicalSorter

from support import ROOT

import xgpu as xp
from tools import support_table

LAYERS = [
    "_runtime",
    "_compiler",
    "_engine",
    "_primitives",
    "_api",
    "_interop",
    "public",
    "_scipy",
    "scipy",
    "_selftest",
    "__main__.py",
]


def statements(node, with_annotations):
    if with_annotations or "TYPE_CHECKING" not in ast.unparse(getattr(node, "test", ast.Pass())):
        children = ast.iter_child_nodes(node)
    else:
        children = node.body if isinstance(node.test, ast.UnaryOp) else node.orelse
    for child in children:
        yield child
        yield from statements(child, with_annotations)


def imports(with_annotations=True):
    for path in sorted((ROOT / "xgpu").rglob("*.py")):
        place = path.relative_to(ROOT / "xgpu").parts[0]
        for node in statements(ast.parse(path.read_text()), with_annotations):
            if isinstance(node, ast.Import):
                yield from ((path, place, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path, place, f"{node.module}.{alias.name}") for alias in node.names)


def file_of(module):
    """That of a module, or of the module that has a name."""
    for base in (path := ROOT / module.replace(".", "/"), path.parent):
        for file in (base.with_suffix(".py"), base / "__init__.py"):
            if file.is_file():
                return file
    return None


def height(place):
    return -1 if place == "_version" else LAYERS.index(place if place in LAYERS else "public")


def test_imports_point_down():
    upward = [
        f"{path.name} imports {module}"
        for path, place, module in imports()
        if module.split(".")[0] == "xgpu" and height(f"{module}.".split(".")[1]) > height(place)
    ]
    # Only for type checkers, which must see the methods.
    assert upward == ["array.py imports xgpu.array_object.Array"]


def test_there_is_no_cycle_at_run_time():
    files = TopologicalSorter()
    for path, _, module in imports(with_annotations=False):
        if module.split(".")[0] == "xgpu":
            files.add(path, file_of(module))
    order = list(files.static_order())
    assert order.index(file_of("xgpu._api.operands")) < order.index(file_of("xgpu.array_object"))


def test_the_runtime_has_no_cycle_even_for_its_annotations():
    modules = TopologicalSorter()
    for path, place, module in imports():
        if place == "_runtime" and module.startswith("xgpu._runtime."):
            modules.add(path.stem, module.split(".")[2])
    order = list(modules.static_order())
    assert order.index("native") < order.index("queue") < order.index("gpu")


def test_only_the_runtime_imports_wgpu():
    assert {place for _, place, module in imports() if module.split(".")[0] == "wgpu"} == {
        "_runtime"
    }


def test_every_public_function_is_documented():
    for module in (xp, xp.linalg, xp.fft, xp.special, xp.random, xp.ext):
        functions = [getattr(module, name) for name in module.__all__]
        assert [f for f in functions if callable(f) and not f.__doc__] == []


def test_the_support_table_is_current():
    assert (ROOT / "docs/support.md").read_text() == support_table.page()
