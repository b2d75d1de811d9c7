"""Distances between points, and their nearest neighbours."""
