"""Random numbers: generators, their laws, and the functions that share one generator."""
