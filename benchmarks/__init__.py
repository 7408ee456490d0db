"""boxscore beside other evaluators, on seeded synthetic workloads. Run `python -m benchmarks --help`."""
