"""Whole applications in plain Array API style.

`make_x(scale)` gives the inputs of `x(xp, *inputs)`, which gives one array and leaves them alone.
The amount of data is proportional to `scale`, and the counts of steps are fixed.
"""
