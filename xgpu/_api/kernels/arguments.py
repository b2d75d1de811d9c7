"""Checks the grid, the arrays and the scalars of a call against a user's shader."""

import operator
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from xgpu._api.kernels.checks import is_downward
from xgpu._compiler.syntax.types import Type
from xgpu._compiler.user.shader import Shader
from xgpu._compiler.view import MAX_ELEMENTS
from xgpu._engine.devices import gpu_of, narrow
from xgpu._engine.tasks import scalar_of
from xgpu._engine.tensors import Layout
from xgpu._runtime.dtypes import ALL_DTYPES, FLOAT16, FLOAT32, DType, complex_dtype


def grid_of(shader: Shader, workgroups: Any) -> tuple[int, ...]:
    op = shader.name.written
    extents = workgroups if isinstance(workgroups, tuple | list) else [workgroups]
    try:
        grid = [operator.index(extent) for extent in extents]
    except TypeError:
        raise TypeError(f"{op}: workgroups must be integers, not {workgroups!r}") from None
    if not 1 <= len(grid) <= 3 or min(grid) < 0:
        raise ValueError(f"{op}: workgroups must be 1 to 3 counts, none negative: {workgroups!r}")
    if prod(grid) > MAX_ELEMENTS or max(map(operator.mul, grid, shader.size)) > 2**32:
        raise ValueError(
            f"{op}: {workgroups!r} workgroups of {shader.size} threads are too many; the limits "
            f"are {MAX_ELEMENTS:,} workgroups in all, and 2**32 threads along an axis"
        )
    return (*grid, 1, 1)[:3]


def _word(dtype: DType) -> DType:
    """The dtype that WGSL stores such a value in."""
    return dtype if dtype.itemsize >= 4 else np.dtype(f"{dtype.kind}4")


def _bound_dtype(op: str, name: str, kinds: list[Type], layout: Layout) -> DType:
    declared = list(dict.fromkeys([kind.dtype for kind in kinds if kind.dtype is not None]))
    if len(declared) > 1:
        # A struct of several types is bound as the words of any one of them.
        accepted = {dtype: dtype for dtype in map(_word, declared)}
    else:
        has_pairs = any(kind.form == "vector" and kind.length != 3 for kind in kinds)
        if has_pairs and declared[0].kind == "f" and declared[0] != FLOAT16:
            declared.append(complex_dtype(declared[0]))
        accepted = {narrow(layout.device, dtype): _word(dtype) for dtype in declared}
    if layout.dtype not in accepted:
        wanted = " or ".join(map(str, accepted))
        raise TypeError(f"{op}: {name} must be an array of {wanted}, not of {layout.dtype}")
    return accepted[layout.dtype]


@lru_cache(maxsize=1024)
def bound_dtype(shader: Shader, number: int, layout: Layout) -> DType:
    """The dtype in which an array is bound, if it suits the binding of this number."""
    op, (name, kind, is_written, _) = shader.name.written, shader.bindings[number]
    dtype = _bound_dtype(op, name, list(kind.within()), layout)
    if is_written and not layout.writable:
        raise ValueError(f"{op}: {name} is read_write, but its array is read-only")
    nbytes, gpu = layout.size * dtype.itemsize, gpu_of(layout.device)
    if gpu.pool.segments(nbytes) > 1:
        largest = min(gpu.info.max_binding_bytes, gpu.info.max_buffer_bytes)
        raise ValueError(
            f"{op}: {name} is too large to bind: it takes {nbytes:,} bytes, and {gpu.info.name} "
            f"binds at most {largest:,}; call the kernel on slices of it"
        )
    head, step = kind.growth() or (kind.size, 0)
    if nbytes < kind.size and (nbytes or head or shader.measures_pointers):
        least = kind.size // dtype.itemsize
        raise ValueError(f"{op}: {name} needs at least {least} elements, but has {layout.size}")
    if step and (nbytes - head) % step:
        raise ValueError(
            f"{op}: {name} grows by {step} bytes at a time from {head}, so an array of "
            f"{nbytes:,} bytes does not fit it"
        )
    element = kind.element
    if element and element.form == "vector" and layout.shape[-1:] == (element.length,) == (3,):
        raise ValueError(f"{op}: a vec3 in {name} takes the room of 4 numbers; pad the last axis")
    return dtype


def _flattened(label: str, value: Any) -> list[Any]:
    """Python's real numbers."""
    if type(value) in (bool, int, float):
        return [value]
    if type(value) is complex:
        return [value.real, value.imag]
    if isinstance(value, list | tuple):
        return [number for item in value for number in _flattened(label, item)]
    array = np.asarray(value)
    if array.dtype not in ALL_DTYPES:
        raise TypeError(f"{label} must be made of numbers, not {value!r}")
    return _flattened(label, array.tolist())


def _numbers(op: str, name: str, value: Any, dtypes: tuple[DType, ...]) -> list[np.generic]:
    numbers = _flattened(f"{op}: {name}", value)
    if len(numbers) != len(dtypes):
        raise ValueError(f"{op}: {name} has a length of {len(dtypes)}, but got {len(numbers)}")
    for number, dtype in zip(numbers, dtypes, strict=True):
        if is_downward(np.dtype(type(number)), dtype):
            raise TypeError(f"{op}: {name} is {dtype}, and cannot hold {number!r}")
    held = [scalar_of(f"{op}: {name}", *pair) for pair in zip(numbers, dtypes, strict=True)]
    return [FLOAT32.type(x) if x.dtype == FLOAT16 else x for x in held]


def require_names(shader: Shader, given: dict[str, Any]) -> None:
    """Padding, whose name starts with an underscore, may be left out."""
    names = {x.name: x.name.startswith("_") for x in shader.uniforms}
    names |= {name: x.has_default for name, x in shader.overrides.items()}
    op = shader.name.written
    if unknown := [name for name in given if name not in names]:
        known = ", ".join(names) or "none"
        raise TypeError(f"{op}: has no scalar named {unknown[0]}; it has {known}")
    if missing := [name for name, optional in names.items() if not (optional or name in given)]:
        raise TypeError(f"{op}: needs a value for {', '.join(missing)}, by name")


def uniform_values(shader: Shader, given: dict[str, Any]) -> list[np.generic]:
    return [
        number
        for name, dtypes in shader.uniforms
        for number in _numbers(
            shader.name.written, name, given.get(name, [0] * len(dtypes)), dtypes
        )
    ]


def override_values(shader: Shader, given: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """The overrides that are given, as WGSL literals."""
    op, values = shader.name.written, []
    for name, (dtype, _) in shader.overrides.items():
        if name in given:
            (number,) = _numbers(op, name, given[name], (dtype,))
            if not np.isfinite(number):
                raise ValueError(f"{op}: {name} is an override, which must be finite")
            kind = "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * _word(dtype).itemsize}"
            values.append((name, f"{kind}({str(number.item()).lower()})"))
    return tuple(values)
