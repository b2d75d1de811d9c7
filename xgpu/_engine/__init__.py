"""Primitives, the trace of their calls and its fusion, devices, placement and the ledger."""
