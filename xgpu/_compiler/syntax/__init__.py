"""The one reader of WGSL: tokens, a tree, and the types and constant values of its nodes.

It follows WGSL's specification, with naga's 64-bit types. It refuses what it cannot read, and
leaves the rest of validation to wgpu.
"""
