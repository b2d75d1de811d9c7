"""What is handed to a device, and how much of it at once."""

from typing import Any, TypeAlias

Handle: TypeAlias = Any
Dispatch: TypeAlias = tuple[Any, Handle, bytes, int, int, Any, int]
"""A pipeline, its bind group, its parameters, the grid's two extents, its buffers and its cost."""
Copy: TypeAlias = tuple[Handle, int, Handle, int, int]
"""Source, source offset, destination, destination offset and length."""
Batch: TypeAlias = tuple[list[Dispatch], Copy | None]
"""What one submission does: the dispatches, and then the copy."""

MAX_PARAMETER_BYTES = 2048
MAX_BATCH = 128
MAX_IN_FLIGHT = 8
