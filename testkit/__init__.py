"""Sample files and servers that the tests, the fault run and the benchmarks share."""
