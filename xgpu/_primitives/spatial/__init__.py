"""Distances between points, and searches for neighbours."""
