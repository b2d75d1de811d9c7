"""Random numbers, generated on the device from the same bits on every one."""

from xgpu._api.making.random import Generator, default_rng

__all__ = ["Generator", "default_rng"]
