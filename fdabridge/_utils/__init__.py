"""Checks, records, atomic writes, progress, threads and passes over blocks."""
