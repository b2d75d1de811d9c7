"""Tests the kernels on other drivers and compilers than those of this machine."""
