import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from tests.latent.designs import STANDARD
from tests.oracles import assert_close, rough_curves
from tests.surfaces import sphere, study

GROWTH = fb.datasets.load_growth()
FIT = fb.fpca(GROWTH.height, 3, lam=[0, 0.1, 10])


@pytest.fixture(autouse=True)
def drawn_and_closed():
    yield
    # Drawing is most of the time that a test takes, so only its last figure is drawn.
    if plt.get_fignums():
        plt.gcf().canvas.draw()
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
        == "REML"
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


GAIT = fb.datasets.load_gait().angles
WEATHER = fb.datasets.load_canadian_weather()
SMOOTH = fb.smooth(GROWTH.height[:4], fb.BSpline((1, 18), 10))
IMAGES = fb.FunctionalData(rough_curves(35, 12)[0], fb.ProductGrid(range(3), range(4)))


def thinned(data, share=0.6):
    missing = np.random.default_rng(0).random(data.shape) < share
    return data.with_coefs(np.where(missing, np.nan, data.coefs))


def band_of(ax):
    """Return the lower and upper edge of a panel's band."""
    corners = pd.DataFrame(ax.collections[0].get_paths()[0].vertices).groupby(0)[1]
    return np.array([corners.min(), corners.max()])


def test_a_few_curves_have_a_colour_each_and_derivatives_are_drawn():
    ax = fb.plot.curves(WEATHER.temperature[:11])
    assert len({tuple(line.get_color()) for line in ax.lines}) == len(legend(ax)) == 11
    ax = fb.plot.curves(SMOOTH, deriv=2)
    x, y = ax.lines[1].get_data()
    assert_close(y, SMOOTH.data(x, 2)[1])
    assert (ax.get_ylabel(), len(ax.collections)) == ("Derivative 2 of Height (cm)", 0)
    dots = fb.plot.curves(SMOOTH).collections[0].get_offsets()
    assert_close(dots[:, 1], GROWTH.height.coefs[:4].ravel())


def test_groups_by_label_measurement_and_with_means():
    heights = GROWTH.height[36:42]
    sexes = pd.Series(np.asarray(GROWTH.sex), GROWTH.height.labels, name="sex")[::-1]
    ax = fb.plot.curves(heights, sexes, means=True)
    assert_close(ax.lines[-1].get_ydata(), heights.coefs[3:].mean(axis=0))
    assert ax.get_legend().get_title().get_text() == "sex"
    assert legend(fb.plot.curves(heights, [1.0, 2, np.nan] * 2)) == ["1", "2", "missing"]
    final = GROWTH.height.coefs[:, -1]
    bar = fb.plot.curves(GROWTH.height, final).figure.axes[1]
    assert bar.get_ylim() == (final.min(), final.max())


def test_a_legend_grows_and_hides_no_crowd():
    ax = fb.plot.curves(GROWTH.height[:2].mean(), label="first")
    fb.plot.curves(GROWTH.height, label="_all $5", ax=ax).figure.canvas.draw()
    assert legend(ax) == ["first", r"_all \$5"]
    assert ax.get_legend().get_window_extent().x0 >= ax.bbox.x1


def test_labels_of_scores_do_not_overlap():
    fit = fb.fpca(WEATHER.temperature, 2)
    ax = fb.plot.scores(fit)
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent().shrunk(0.9, 0.7) for text in ax.texts]
    assert len(boxes) > 20
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert len(fb.plot.scores(fit, labels=list(range(35))).texts) == 35
    assert not fb.plot.scores(fit, data=WEATHER.temperature[:5], labels=False).texts


@pytest.mark.parametrize(
    ("points", "tick"),
    [
        (pd.to_timedelta(np.arange(12), "h"), "h"),
        (pd.date_range("2024-01-01", periods=12, freq="h").time, ":00"),
    ],
)
def test_durations_and_times_of_day(points, tick):
    ax = fb.plot.curves(fb.FunctionalData(rough_curves(2, 12)[0], points))
    assert ax.get_xticklabels()[2].get_text().endswith(tick)


def test_data_against_fit():
    heights = GROWTH.height[:4]
    errors = (heights.coefs - SMOOTH.data(heights.points))[2]
    ax = fb.plot.fitted(SMOOTH, which="boy03", residuals=True)
    assert_close(ax.lines[0].get_ydata(), errors)
    assert ax.get_title() == f"boy03 (RMS {np.sqrt(np.mean(errors**2)):.3g})"
    for made in (SMOOTH.data, fb.Smoother(SMOOTH.data.space).fit(heights)):
        curve, dots = fb.plot.fitted(made, heights, [3, 2])[1].lines
        assert_close(curve.get_ydata(), SMOOTH.data(curve.get_xdata())[2])
        assert_close(dots.get_ydata(), heights.coefs[2])
    fit = fb.fpca(GAIT, 2)
    curve = fb.plot.fitted(fit, GAIT, 5)[1].lines[0]
    assert_close(curve.get_ydata(), fit.inverse_transform().coefs[5, :, 1])


def test_cycles():
    line = fb.plot.cycle(GAIT[:3], variables=(1, 0)).lines[2]
    assert_close(line.get_xydata(), GAIT.coefs[2, :, ::-1])
    fit = fb.fpca(GAIT, 2)
    ax = fb.plot.modes(fit, [2], scale=1, cycle=True)
    shift = np.sqrt(fit.eigenvalues[1]) * fit.components.coefs[1]
    assert_close(ax.lines[2].get_xydata(), GAIT.coefs.mean(axis=0) - shift)
    assert ax.get_xlabel().startswith("Hip")


def test_combined_variables_have_their_own_panels():
    rain = WEATHER.precipitation.to(fb.Fourier((0, 365), 5))
    both = fb.combine({"$heat$": WEATHER.temperature.restrict((0.5, 60)), "rain": rain})
    fit = fb.FPCA(2).fit(both)
    heat, wet = fb.plot.components(fit)
    x, y = wet.lines[1].get_data()
    assert_close(y, fit.components_.variable("rain")(x)[1])
    assert heat.get_ylabel().startswith(r"\$heat") and heat.get_xlim()[1] < 70
    assert len(fb.plot.covariance(fit, correlation=True)) == 2
    mixed = fb.combine({"rain": rain, "scan": IMAGES})
    fit = fb.fpca(mixed, 2)
    image = fb.plot.components(fit)[3].collections[0].get_array()
    assert_close(image.T.ravel(), fit.components.variable("scan").coefs[1])
    assert len(fb.plot.modes(fit, 1)) == len(fb.plot.curves(mixed)) == 2
    assert len(fb.plot.curves(IMAGES[:2])) == 2


def test_a_search_for_each_variable_has_a_panel():
    fit = FIT.replace(search={"hip": FIT.search, "knee": SMOOTH.search})
    assert [ax.get_title() for ax in fb.plot.lambda_search(fit)] == ["hip", "knee"]


def test_rotation_leaves_the_covariance_alone():
    fit = fb.fpca(GROWTH.height, 3)
    plain, rotated = (
        fb.plot.covariance(f).collections[0].get_array() for f in (fit, fit.varimax())
    )
    assert_close(rotated, plain)


def test_sparse_bands_are_the_models_and_centred_on_its_curves():
    data = fb.combine({name: thinned(GAIT.variable(at)) for at, name in enumerate(["hip", "knee"])})
    pca = fb.SparseFPCA(2).fit(data)
    ax = fb.plot.trajectories(pca, data, ["boy3"], level=0.8, noise=True)[1]
    x, y = ax.lines[1].get_data()
    assert_close(y, pca.trajectories(data).variable("knee")(x)[2])
    assert_close(band_of(ax), np.array(pca.bands(data, x, 0.8, noise=True, variable=1))[:, 2])
    assert_close(band_of(ax).mean(axis=0), y)
    mean, second = fb.plot.bands(pca, [2], level=0.9)[2:]
    model = pca.decomposition_.scoring
    assert_close(band_of(mean), model.mean_bands(x, 0.9, 1))
    assert_close(band_of(second), np.array(model.component_bands(x, 0.9, 1))[:, 1])
    visits = fb.combine(
        {"a": fb.IrregularData.from_matrix(thinned(GROWTH.height)), "b": GROWTH.height}
    )
    assert len(fb.plot.curves(visits)) == len(fb.plot.design(visits)) == 2


def test_levels_have_their_own_panels():
    rng, t, ids = np.random.default_rng(0), np.linspace(0, 1, 20), np.repeat(np.arange(25), 3)
    between = rng.normal(size=(25, 2)) @ [2 * np.sin(3 * t), np.cos(6 * t)]
    values = between[ids] + rng.normal(size=(75, 1)) * t + rng.normal(0, 0.1, (75, 20))
    data = fb.FunctionalData(values, t)
    pca = fb.MultilevelFPCA((2, 1)).fit(data, groups=ids)
    first, second = fb.plot.components(pca)
    x, y = second.lines[0].get_data()
    assert_close(y, pca.within_.components(x)[0])
    assert (first.get_title(), len(legend(first))) == ("Between subjects", 2)
    assert fb.plot.modes(pca)[2].get_title().startswith("Within")
    assert [len(ax.patches) for ax in fb.plot.scree(pca)] == [2, 1]
    odd = fb.plot.scores(pca, np.arange(25) % 2)[1].collections[1].get_offsets()
    assert_close(np.sort(odd[:, 0]), np.sort(pca.within_.scores[ids % 2 == 1, 0]))
    ax = fb.plot.trajectories(pca, data, 4, groups=ids)
    assert_close(ax.lines[1].get_ydata(), values[12])
    assert_close(ax.lines[-1].get_ydata(), pca.trajectories(level="subject")(x)[4])
    with pytest.raises(ValueError, match="groups="):
        fb.plot.trajectories(pca, data)
    with pytest.raises(ValueError, match="between_"):
        fb.plot.scores(pca, data=data)


def test_results_of_compat_and_tables():
    heights, basis = GROWTH.height[:20], fb.BSpline((1, 18), 8)
    smooth = fb.compat.smooth_basis(heights.points, heights.coefs.T, basis)
    monotone = fb.compat.smooth_monotone(
        heights.points, heights.coefs[0], fb.compat.fdPar(basis, 2, 1)
    )
    assert len(fb.plot.fitted(monotone).lines) == 2
    assert len(fb.plot.curves(fb.compat.fdPar(smooth.fd)).lines) == 20
    assert len(fb.plot.curves(basis).lines) == 8
    assert len(fb.plot.curves(pd.DataFrame(heights.coefs, columns=heights.points)).lines) == 20
    assert legend(fb.plot.boxplot(smooth))[0] == "median"
    assert fb.plot.covariance(smooth.fd.covariance()).collections
    for fit in (fb.compat.pca_fd(smooth.fd, 2), fb.compat.fdata2pc(heights, 2)):
        assert legend(fb.plot.components(fit))[0].startswith("PC1")
        assert len(fb.plot.modes(fit, 2)) == 2


HEIGHTS = GROWTH.height[:3]
REFUSED = {
    "needs curves": lambda: fb.plot.curves(np.eye(3)),
    "plot.modes": lambda: fb.plot.curves(FIT),
    "no curves": lambda: fb.plot.curves(HEIGHTS[:0]),
    "every value is missing": lambda: fb.plot.curves(HEIGHTS * np.nan),
    "infinite": lambda: fb.plot.curves(HEIGHTS * np.inf),
    "leave out color": lambda: fb.plot.curves(HEIGHTS, [1, 2, 1], color="red"),
    "groups has 2 values": lambda: fb.plot.curves(HEIGHTS, [1, 2]),
    "no entry": lambda: fb.plot.curves(HEIGHTS, {"boy01": 1}),
    "one value for each": lambda: fb.plot.curves(HEIGHTS, np.eye(3)),
    "Bin the values": lambda: fb.plot.curves(GROWTH.height, np.arange(93), means=True),
    "no pointwise": lambda: fb.plot.curves(fb.IrregularData.from_matrix(HEIGHTS), deriv=1),
    "own panel": lambda: fb.plot.curves(IMAGES),
    "coloured by group": lambda: fb.plot.curves(IMAGES[:2], [1, 2]),
    "must hold 2": lambda: fb.plot.curves(GAIT, ax=plt.gca()),
    "93 panels": lambda: fb.plot.fitted(GROWTH.height, GROWTH.height, slice(None)),
    "two variables": lambda: fb.plot.cycle(HEIGHTS),
    "one domain": lambda: fb.plot.cycle(fb.combine({"a": HEIGHTS, "b": HEIGHTS.restrict((1, 5))})),
    "Pass them": lambda: fb.plot.fitted(HEIGHTS),
    "not those of the fit": lambda: fb.plot.fitted(SMOOTH, HEIGHTS),
    "on a grid or irregular": lambda: fb.plot.fitted(SMOOTH, SMOOTH.data),
    "components 1 to 3": lambda: fb.plot.components(FIT, 4),
    "two components": lambda: fb.plot.scores(FIT, which=3),
    "3 labels": lambda: fb.plot.scores(FIT, labels=[1, 2, 3]),
    "bootstrap": lambda: fb.plot.bands(FIT),
    "plot.fitted": lambda: fb.plot.trajectories(FIT, HEIGHTS),
    "no search": lambda: fb.plot.lambda_search(HEIGHTS),
    "several variables": lambda: fb.plot.covariance(GAIT.covariance()),
    "on a mesh": lambda: fb.plot.surface(FIT),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_drawn_is_refused(message):
    with pytest.raises(ValueError, match=message):
        REFUSED[message]()


def test_long_labels_do_not_crush_the_panel():
    def width(prefix, ax=None):
        ax = fb.plot.curves(
            GROWTH.height[:8].replace(labels=[prefix + c for c in "abcdefgh"]), ax=ax
        )
        ax.figure.canvas.draw()
        assert ax.get_legend().get_window_extent().x1 <= ax.figure.bbox.x1
        return ax.bbox.width

    assert width("Santiago de Compostela, Labacolla, 1980-2009 ") > 0.75 * width("")
    given = plt.subplots(figsize=(9, 3), layout="constrained")[1]
    width("Santiago de Compostela ", given)
    assert given.figure.get_figwidth() == 9


def test_whole_numbers_as_labels_have_no_decimals():
    heights = GROWTH.height[:5].replace(labels=[1001.0, 1002.0, 2.5, 4.0, 5.0])
    assert legend(fb.plot.curves(heights))[:3] == ["1001", "1002", "2.5"]
    assert " 1001 (" in fb.plot.fitted(heights, heights, which=[0]).get_title()


def test_fitted_says_what_to_do_with_a_regression_on_numbers():
    heights = fb.datasets.load_growth().height
    adult = heights.coefs[:, -1]
    with pytest.raises(ValueError, match="predicts numbers"):
        fb.plot.fitted(fb.FunctionalRegression().fit(heights.restrict((1, 8)), adult), adult)
