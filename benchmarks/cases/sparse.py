"""The latent-curve model. The fits differ by method, so their accuracy is compared apart."""

import os
from functools import partial
from pathlib import Path

import numpy as np

import fdabridge as fb
from benchmarks.harness import Case, Peer, r_peer
from tests import simulations
from tests.latent.accuracy import marker_data
from tests.latent.designs import STANDARD


def fit(sample):
    return fb.SparseFPCA(2).fit_transform(
        fb.IrregularData(sample.ids, sample.points, sample.values)
    )


def visits():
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


def face(name, values, points, target):
    code = "fpca.face(y, argvals = t)"
    peer = r_peer(
        "fpca.face", code, inputs={"y": values, "t": points}, packages=["refund"], target=target
    )
    return Case(
        name,
        lambda: fb.SparseFPCA().fit(fb.FunctionalData(values, points, copy=False)),
        [peer],
        values.nbytes,
    )


def noisy_curves():
    for gaps, name, target in (False, "whole", 2), (True, "with gaps", 10):
        sample = simulations.noisy(2000, 1440, gaps)
        yield face(f"Noisy curves, 2,000 × 1,440, {name}", sample.values, sample.points, target)
    path = Path(os.environ.get("FDABRIDGE_DATA", ""), "DTI.RData")
    if path.exists():
        values = np.array(fb.read_rdata(path)["DTI"]["cca"], float)
        yield face("DTI, 382 × 93 with gaps", values, np.linspace(0, 1, 93), 1)


def markers():
    sample = simulations.markers()
    inputs = {"id": sample.ids, "v": sample.variables, "t": sample.times, "y": sample.values}
    setup = """
        long <- data.frame(subj = id, argvals = t, y = y)
        x <- setNames(split(long, v), c("y1", "y2", "y3"))
    """
    peer = r_peer(
        "mfaces", "mface.sparse(x)", inputs=inputs, setup=setup, packages=["mfaces"], target=25
    )
    return Case(
        "Three markers, 200 subjects", lambda: fb.SparseFPCA().fit(marker_data(sample)), [peer]
    )


def two_levels():
    sample = simulations.multilevel(1000, 1440, 7)
    inputs = {"y": sample.values, "id": sample.groups + 1}
    peer = r_peer("mfpca.face", "mfpca.face(y, id)", inputs=inputs, packages=["refund"], target=10)

    def run():
        data = fb.FunctionalData(sample.values, sample.points, copy=False)
        return fb.MultilevelFPCA().fit(data, groups=sample.groups)

    return Case("Two levels, 1,000 subjects × 1,440", run, [peer], sample.values.nbytes)


def cases():
    yield from visits()
    yield from noisy_curves()
    yield markers()
    yield two_levels()
