"""Times NPBench's NumPy programs, unchanged, on xgpu, NumPy and CuPy.

Each program and library has a process of its own. A first round, with empty caches and several
processes at a time, compiles the kernels; the second is timed with the card to itself. "First" is
the first call in its process, and "warm" the best later one.
"""
