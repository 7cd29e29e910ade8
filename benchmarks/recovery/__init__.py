"""Recovery from loops, beside the usual remedies. `python -m benchmarks.recovery --help` says how."""
