"""The comparison of fdabridge with R, from recordings or live: ``python -m validation``."""
