"""What the annotations say. `make lint` runs two type checkers on a user's script."""

import inspect
import types
import typing

import xgpu as xp
from tools import public_names


def public_functions():
    for module in public_names.MODULES:
        for name, value in public_names.members(module).items():
            members = inspect.getmembers(value) if inspect.isclass(value) else [("", value)]
            for member, function in members:
                is_public = not member.startswith("_") or member == "__call__"
                if is_public and inspect.isroutine(function) and public_names.is_ours(function):
                    yield getattr(function, "__func__", function), f"{name} {member}"


def returns_any(function):
    # Overloads are registered under the module in which they are written.
    written = inspect.unwrap(function)
    key = {"__module__": written.__globals__["__name__"], "__qualname__": written.__qualname__}
    forms = typing.get_overloads(types.SimpleNamespace(**key)) or [function]
    return any(inspect.signature(form).return_annotation in (typing.Any, "Any") for form in forms)


def test_few_public_functions_return_any():
    functions = dict(public_functions())
    loose = [name for function, name in functions.items() if returns_any(function)]
    assert len(functions) > 400 and len(loose) <= 10, loose


def test_methods_have_the_signatures_of_their_functions():
    assert inspect.signature(xp.Array.sum) == inspect.signature(xp.sum)
    assert "axis" in inspect.signature(xp.ones(1).mean).parameters


def test_the_source_of_the_array_can_be_shown():
    source = inspect.getsource(xp.Array)
    assert "def reshape(" in source and "sum = " in source
