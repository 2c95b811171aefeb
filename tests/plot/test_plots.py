import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from benchmarks.sparse_designs import STANDARD
from benchmarks.surfaces import sphere, study
from tests.oracles import assert_close, rough_curves

GROWTH = fb.datasets.load_growth()
FIT = fb.fpca(GROWTH.height, 3, lam=[0, 0.1, 10])


@pytest.fixture(autouse=True)
def drawn_and_closed():
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_curves_use_names_and_groups():
    given = plt.subplots()[1]
    assert fb.plot.curves(GROWTH.height, GROWTH.sex, ax=given) is given
    assert (given.get_xlabel(), given.get_ylabel(), legend(given)) == (
        "Age (years)",
        "Height (cm)",
        ["boy", "girl"],
    )
    assert len(fb.plot.curves(fb.datasets.load_gait().angles)) == 2


def test_ten_thousand_curves_are_one_picture():
    ax = fb.plot.curves(fb.FunctionalData(*rough_curves(10_000, 30)))
    counts = ax.artists[0].count()[..., 3]
    assert not ax.lines
    assert np.median(counts.sum(axis=0)) >= 10_000


def test_modes_are_two_standard_deviations_from_the_mean():
    fit = fb.fpca(GROWTH.height, 2)
    mean, plus, minus = (line.get_ydata() for line in fb.plot.modes(fit)[1].lines)
    assert_close(mean, GROWTH.height.coefs.mean(axis=0))
    assert_close(plus - minus, 4 * fit.scores[:, 1].std() * fit.components.coefs[1])


def test_summaries_show_the_fit():
    assert_close(fb.plot.components(FIT).lines[1].get_ydata(), FIT.components.coefs[1])
    assert_close([bar.get_height() for bar in fb.plot.scree(FIT).patches], FIT.variance_ratio)
    spots = np.vstack(
        [one.get_offsets() for one in fb.plot.scores(FIT, GROWTH.sex, which=(1, 3)).collections]
    )
    assert_close(np.sort(spots, axis=0), np.sort(FIT.scores[:, [0, 2]], axis=0))
    assert_close(fb.plot.lambda_search(FIT).lines[0].get_ydata(), FIT.search.errors)
    assert (
        fb.plot.lambda_search(fb.smooth(GROWTH.height, fb.BSpline((1, 18), 12))).get_ylabel()
        == "GCV"
    )


def test_spread():
    surface = fb.plot.covariance(GROWTH.height).collections[0].get_array()
    assert_close(surface, np.cov(GROWTH.height.coefs.T))
    assert_close(
        fb.plot.covariance(fb.fpca(GROWTH.height)).collections[0].get_array(), surface * 92 / 93
    )
    assert legend(fb.plot.boxplot(GROWTH.height))[:2] == ["median", "deepest half"]
    assert len(fb.plot.bands(fb.bootstrap(GROWTH.height, 2, 20))) == 2


def test_dates_surfaces_and_text_that_looks_like_mathematics():
    values = rough_curves(5, 12)[0]
    dated = fb.FunctionalData(
        values, pd.date_range("2024-01-01", periods=12), [r"$\bad{$", "_b", "c", "d", "e"]
    )
    assert len(legend(fb.plot.curves(dated))) == 5
    assert len(fb.plot.scores(fb.fpca(dated, 2)).texts) == 5
    assert (
        len(
            fb.plot.modes(fb.fpca(fb.FunctionalData(values, fb.ProductGrid(range(3), range(4))), 2))
        )
        == 2
    )


def test_sparse_and_mesh():
    sample = STANDARD.sample(0)
    data = fb.IrregularData(sample.ids, sample.points, sample.values)
    panels = fb.plot.trajectories(fb.SparseFPCA(2).fit(data), data, [3, 4])
    assert_close(panels[1].lines[2].get_ydata(), data[4].values)
    assert fb.plot.design(data).collections[0].get_array().sum() == data.counts @ (data.counts - 1)
    mesh = sphere(100)
    pca = fb.MeshFPCA(mesh, 2).fit(study(mesh, None, 12, 0.1)[0])
    assert [len(ax.collections[0].get_paths()) for ax in fb.plot.surface(pca)] == [196, 196]
