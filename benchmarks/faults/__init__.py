"""How often the checks catch a planted fault, and refuse sound input: `python -m benchmarks.faults`."""
