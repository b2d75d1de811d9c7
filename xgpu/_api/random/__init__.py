"""Random numbers: generators, their distributions, and the functions that share one generator."""
