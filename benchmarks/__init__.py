"""Our speed against plain use of the same libraries: `python -m benchmarks`."""
