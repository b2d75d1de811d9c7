"""Manipulation and indexing."""
