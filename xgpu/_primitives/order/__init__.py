"""Scans, sorts, searches, and what follows from them."""
