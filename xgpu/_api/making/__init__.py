"""Creation, data types, inspection and random numbers."""
