"""Runners for other projects' own test suites."""
