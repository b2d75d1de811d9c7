"""Philox streams."""
