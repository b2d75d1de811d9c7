"""A differential fuzzer for the engine and its caches: `python -m tools.fuzz SEED SECONDS`.

It writes random programs, and runs each line on xgpu and on a reference. The programs of a family
have one structure but other data, scalars, aliasing, offsets and precision, so that cache keys
collide. The reference is NumPy; for an F32 device it is xgpu's `cpu` device.

SEED picks XGPU_FUSION and XGPU_PROFILE unless they are set: seeds 0 to 5 give all six pairs.
They keep every call on the device (FUZZ_PLACEMENT=device). Seeds 6 to 11 repeat the pairs as
`mixed`: small calls run on the host, and added lines move contents in both directions.
FUZZ_BIG=1 adds shapes of about 2**20 elements, which is the default on a hardware adapter.
"""
