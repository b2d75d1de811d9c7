"""Turns the work of a draft into fewer kernels that give the same bits."""
