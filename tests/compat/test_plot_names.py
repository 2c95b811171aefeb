"""R's graphical parameters. The validation compares the lines themselves with R's."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import fdabridge as fb
from fdabridge import compat as c

RAW = fb.datasets.load_gait().angles[:8]
VALUES = RAW.coefs.swapaxes(0, 1)
GAIT = fb.smooth(RAW, fb.Fourier((0, 1), 7), 0).data
HIP = GAIT.variable(0)


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def test_graphical_parameters_reach_the_axes():
    ax = c.plot_fd(HIP[0], main="Hip", ylim=(0, 90), col=2, lty=2, lwd=3, cex=1.2)
    (line,) = ax.lines
    assert (ax.get_title(), ax.get_ylim()) == ("Hip", (0, 90))
    assert (line.get_linestyle(), line.get_linewidth()) == ("--", 3)
    assert tuple(plt.matplotlib.colors.to_rgb(line.get_color())) == (1, 0, 0)
    assert len(c.plot_fd(c.fields(HIP).basis, ax=ax).lines) == 8
    with pytest.raises(TypeError, match="expand"):
        c.plot_pca_fd(c.pca_fd(HIP), expand=2)


def test_every_harmonic_has_a_panel_for_each_variable_or_one_cycle():
    fit = c.pca_fd(GAIT, 4)
    assert len(c.plot_pca_fd(fit)) == 8
    assert len(c.plot_pca_fd(fit, cycle=True)) == 4


def test_fits_are_chosen_and_named_as_in_r():
    options = {"index": 2, "titles": list("abcdefgh"), "rng": (0, 0.5)}
    axes = c.plotfit_fd(VALUES, RAW.points, GAIT, **options)
    assert [(ax.get_title()[:2], ax.get_xlim()) for ax in axes] == [("b ", (0, 0.5))] * 2
    with pytest.raises(ValueError, match="not the values of"):
        c.plotfit_fd(VALUES, RAW.points, HIP)


def test_the_native_plots_take_the_results():
    smooth = c.smooth_basis(RAW.points, VALUES[..., 0], HIP.space)
    grid = RAW.variable(0)
    for fit in (c.pca_fd(GAIT), c.fdata2pc(grid), c.create_pc_basis(grid, [1, 3])):
        for draw in (fb.plot.scores, fb.plot.components, fb.plot.modes, fb.plot.scree):
            assert all("Rotated" not in ax.get_title() for ax in np.ravel(draw(fit)))
            plt.close("all")
    for result in (smooth, c.depth_FM(grid), c.optim_basis(grid), c.fdata_cen(grid)):
        assert len(fb.plot.curves(result).lines) >= 8
