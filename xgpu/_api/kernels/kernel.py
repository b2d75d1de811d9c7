"""A whole compute shader as a function of arrays."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

from xgpu._api.array import Array
from xgpu._api.kernels import arguments
from xgpu._api.kernels.checks import adapter_of, check_source, refusal_error
from xgpu._api.manipulation.strides import shares_memory
from xgpu._api.operands import as_array, common_device
from xgpu._compiler.user.shader import Shader, shader_of
from xgpu._engine.devices import Device, gpu_of
from xgpu._engine.placement import place
from xgpu._engine.primitive import Primitive
from xgpu._primitives.user import Placing, run_shader
from xgpu._runtime.dtypes import DType


@lru_cache(maxsize=256)
def _primitive(shader: Shader) -> Primitive[..., Any]:
    writes = sum([binding.is_written for binding in shader.bindings])
    return Primitive(run_shader, writes=writes, refused=partial(refusal_error, shader.name))


def _operands(shader: Shader, given: Sequence[Any], device: Device) -> list[Array]:
    op, bindings = shader.name.written, shader.bindings
    if len(given) != len(bindings):
        names = ", ".join([binding.name for binding in bindings])
        raise TypeError(f"{op}: binds {len(bindings)} arrays ({names}), but got {len(given)}")
    for x, binding in zip(given, bindings, strict=True):
        if binding.is_written and not isinstance(x, Array):
            raise TypeError(
                f"{op}: {binding.name} is read_write, so it must be an xgpu array, "
                f"not {type(x).__name__}"
            )
    return [as_array(op, x, device) for x in given]


def _sharers(shader: Shader, arrays: Sequence[Array], order: Sequence[int]) -> list[int]:
    """The arrays whose contents an earlier one writes. One buffer cannot be bound so twice."""
    written: list[int] = []
    sharers = []
    for number in order:
        x, binding = arrays[number], shader.bindings[number]
        earlier = [other for other in written if arrays[other]._contents is x._contents]
        sharers += [number] * bool(earlier)
        if binding.is_written:
            written.append(number)
            for other in earlier:
                if shares_memory(arrays[other], x):
                    raise ValueError(
                        f"{shader.name.written}: {shader.bindings[other].name} and {binding.name} "
                        "are both read_write, and their arrays overlap"
                    )
    return sharers


def _placing(number: int, x: Array, dtype: DType) -> Placing:
    is_whole = gpu_of(x.device).pool.segments(x._contents.nbytes) == 1
    as_it_is = x.dtype == dtype and is_whole and not x._offset and x._view.is_contiguous
    return Placing(number, None if as_it_is else dtype)


class Kernel:
    """A whole WGSL compute shader, which runs in order with all other work on its arrays.

    `kernel(*arrays, workgroups=n, **scalars)` binds the arrays to its storage variables in the
    order of `@binding`, and gives None. `workgroups` is a count, or a tuple of up to three. Each
    uniform, field of a uniform struct or `override` is a scalar, and is given by its name.

    The shader sees an array's elements in C order. A view that cannot be bound as it is gets
    copied, and written back. Bounds checks are always on, and workgroup memory starts as zeros.

    Args:
        source: WGSL with one `@compute` function. It may use xgpu's dtypes and its math library.

    Raises:
        KernelError: If the source does not compile.

    Examples:
        >>> scale = ext.Kernel('''
        ...     @group(0) @binding(0) var<storage, read_write> x: array<f32>;
        ...     @group(0) @binding(1) var<uniform> factor: f32;
        ...     @compute @workgroup_size(64)
        ...     fn scale(@builtin(global_invocation_id) id: vec3u) {
        ...         if id.x < arrayLength(&x) { x[id.x] *= factor; }
        ...     }''')
        >>> x = xp.ones(4, dtype=xp.float32, device="gpu")
        >>> scale(x[::2], workgroups=1, factor=3)
        >>> x.tolist()
        [3.0, 1.0, 3.0, 1.0]
    """

    def __init__(self, source: str) -> None:
        check_source("Kernel", source, shader_of)
        self.source = source

    def __call__(self, /, *arrays: Any, workgroups: int | Sequence[int], **scalars: Any) -> None:
        device = common_device("Kernel", *arrays)
        gpu = adapter_of("Kernel", device)
        shader = shader_of(gpu, self.source)
        operands = _operands(shader, arrays, device)
        arguments.require_names(shader, scalars)
        overrides = arguments.override_values(shader, scalars)
        empty = tuple(
            [b.name for b, x in zip(shader.bindings, operands, strict=True) if not x.size]
        )
        if overrides or empty or not shader.size:
            shader = shader_of(gpu, self.source, overrides, empty)
        grid = arguments.grid_of(shader, workgroups)
        numbers = arguments.uniform_values(shader, scalars)
        dtypes = [arguments.bound_dtype(shader, n, x._layout) for n, x in enumerate(operands)]
        # The engine takes the arrays that a call writes first.
        order = sorted(range(len(operands)), key=lambda n: not shader.bindings[n].is_written)
        sharers, primitive = _sharers(shader, operands, order), _primitive(shader)
        if 0 in grid or not primitive.writes:
            return
        for number in sharers:
            operands[number] = operands[number].copy()
        placings = tuple([_placing(n, operands[n], dtypes[n]) for n in order])
        given = [*[operands[number] for number in order], *numbers, shader, grid, placings]
        place(Array, shader.name.written, primitive, device, given)
        for number in sharers:
            if shader.bindings[number].is_written:
                arrays[number][...] = operands[number]
