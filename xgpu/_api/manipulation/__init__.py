"""Reshaping, joining, splitting and rearranging arrays."""
