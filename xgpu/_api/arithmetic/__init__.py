"""The elementwise functions and the operators."""
