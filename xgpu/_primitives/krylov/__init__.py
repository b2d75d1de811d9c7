"""The steps of iterative solvers, apart from their products."""
