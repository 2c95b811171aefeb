"""Speed, measured beside the peers that are installed: ``python -m benchmarks``."""
