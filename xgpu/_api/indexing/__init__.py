"""Subscripts, and the functions that read, write or make indices."""
