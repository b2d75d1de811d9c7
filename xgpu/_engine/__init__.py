"""Devices, placement and the host path, deferred expressions, and the write path."""
