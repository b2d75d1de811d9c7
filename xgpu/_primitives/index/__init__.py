"""Reads and writes by index, masks, and joins."""
