"""Fit up to ten million curves that are made chunk by chunk: python -m benchmarks.beyond_memory"""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import dask.array as da
import numpy as np
import psutil

import fdabridge as fb
from benchmarks.inputs import sine_curves

CHUNK, POINTS = 20_000, 365


def chunk(block_id):
    return sine_curves(CHUNK, POINTS, seed=block_id[0])[0]


def seconds_and_peak(job):
    """Return a job's time, and the most memory that the process held meanwhile."""
    start, peak = time.perf_counter(), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(job)
        while not wait([running], timeout=0.02).done:
            peak = max(peak, psutil.Process().memory_info().rss)
        running.result()
    return time.perf_counter() - start, peak


if __name__ == "__main__":
    print("| Curves | GB | Seconds | Of which making the curves | Peak memory, GB |")
    print("|--:|--:|--:|--:|--:|")
    for count in (1_000_000, 3_000_000, 10_000_000):
        chunks = ((CHUNK,) * (count // CHUNK), (POINTS,))
        values = da.map_blocks(chunk, chunks=chunks, meta=np.empty((0, 0)))
        data = fb.FunctionalData(values, np.linspace(0, 1, POINTS))
        seconds, peak = seconds_and_peak(partial(fb.FPCA(5).fit, data))
        making = seconds_and_peak(values[:, 0].sum().compute)[0]
        cells = f"{values.nbytes / 1e9:.1f} | {seconds:.1f} | {making:.1f} | {peak / 1e9:.2f}"
        print(f"| {count:,} | {cells} |", flush=True)
