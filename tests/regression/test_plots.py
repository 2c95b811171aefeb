import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import fdabridge as fb
from fdabridge import compat

T = np.linspace(0, 1, 15)
BASIS = fb.BSpline((0, 1), 6)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def band_limits(panel):
    heights = panel.collections[0].get_paths()[0].vertices[:, 1]
    return heights.min(), heights.max()


def test_each_coefficient_is_drawn_in_its_band(walks):
    model = fb.FunctionalRegression().fit({"g": list("abc") * 8}, walks(24, T))
    axes = fb.plot.coefficients(model, level=0.9, simultaneous=True)
    assert [panel.get_title() for panel in axes] == ["(Intercept)", "gb", "gc"]
    lower, upper = model.bands(T, 0.9, simultaneous=True)
    assert_allclose(axes[2].lines[0].get_ydata(), model.coef_.coefs[2])
    assert_allclose(band_limits(axes[2]), [lower[2].min(), upper[2].max()])
    assert fb.plot.coefficients(model, "gb").get_legend().texts[0].get_text() == "95% pointwise"
    with pytest.raises(ValueError, match="has the terms"):
        fb.plot.coefficients(model, ["gd"])
    with pytest.raises(ValueError, match="fitted regression"):
        fb.plot.coefficients(fb.FunctionalRegression())


def test_rs_fits_are_drawn(walks, random):
    x, y = walks(20, BASIS), random.normal(size=20)
    fit = compat.fRegress(y, {"x": x}, [BASIS])
    assert not fb.plot.coefficients(fit).collections
    fit = compat.fRegress_stderr(fit, None, np.eye(20))
    points = BASIS.sample_points()
    upper = fit.betaestlist[0].fd(points) + 1.959964 * fit.betastderrlist[0](points)
    assert band_limits(fb.plot.coefficients(fit))[1] == pytest.approx(upper.max())
    search = compat.fregre_pc_cv(x.to(T), y, 3)
    line = fb.plot.coefficients(search).lines[0]
    assert_allclose(line.get_ydata(), search.fregre_pc.beta_est.coefs[0])
    with pytest.raises(ValueError, match="Simultaneous"):
        fb.plot.coefficients(fit, simultaneous=True)


def test_canonical_weights_share_a_panel_only_on_one_domain(walks):
    x, y = walks(20, BASIS), walks(20, BASIS)
    result = compat.cca_fd(x, y, 3)
    panel = fb.plot.canonical_weights(result, [2])
    assert panel.get_title() == f"Pair 2, correlation {result.ccacorr[1]:.2f}"
    assert_allclose(panel.lines[-1].get_ydata(), result.ccawtfd2(BASIS.sample_points())[1])
    found = fb.cca(x, walks(20, 5 * T), 2, 1e-3)
    axes = fb.plot.canonical_weights(found)
    assert len(axes) == 4
    assert_allclose(axes[3].lines[0].get_ydata(), found.y_weights.coefs[1])
    with pytest.raises(ValueError, match="result of cca"):
        fb.plot.canonical_weights(x)


def test_functions_on_images_are_maps(walks, random):
    images = fb.FunctionalData(random.normal(size=(30, 5, 6)), fb.ProductGrid(T[:5], T[:6]))
    model = fb.FunctionalRegression().fit(images, images.coefs.mean(axis=1))
    drawn = fb.plot.coefficients(model).collections[0].get_array()
    assert_allclose(drawn.T.ravel(), model.coef_.coefs[0])
    pairs = fb.cca(images, walks(30, T), lam=1e-3)
    axes = fb.plot.canonical_weights(pairs)
    assert_allclose(axes[1].collections[0].get_array().T.ravel(), pairs.x_weights.coefs[1])
    assert_allclose(axes[3].lines[0].get_ydata(), pairs.y_weights.coefs[1])
