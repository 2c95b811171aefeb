"""Sparse FPCA: two components. The fits differ by method, so their accuracy is compared apart."""

from functools import partial

import numpy as np

import fdabridge as fb
from benchmarks.harness import Case, Peer, r_peer
from tests.latent.designs import STANDARD


def fit(sample):
    return fb.SparseFPCA(2).fit_transform(
        fb.IrregularData(sample.ids, sample.points, sample.values)
    )


def cases():
    sample = STANDARD.sample(0)
    data = fb.IrregularData(sample.ids, sample.points, sample.values)
    values, times = (np.split(flat, data.offsets[1:-1]) for flat in (data.values, data.points))

    def fdatools():
        import fdatools as ft

        return ft.PACE(2).fit(values, t=times).scores

    code = "FPCA(x$Ly, x$Lt, list(dataType = 'Sparse', methodSelectK = 2))"
    peers = [
        r_peer("fdapace", code, inputs={"x": data}, packages=["fdapace"], target=25),
        Peer("fdatools", fdatools, target=2, needs=["fdatools"]),
    ]
    yield Case("200 subjects", partial(fit, sample), peers)
    for count in (10_000, 100_000):
        yield Case(f"{count:,} subjects", partial(fit, STANDARD.sample(0, count)))
