"""`Array`, and one module per chapter of the standard: argument checks, promotion and shapes."""

# Array's operators call the chapters, which need Array. Loading it first resolves that cycle.
from xgpu._api import array as array
