"""The sufficient statistics against brute force: one big Gaussian vector, conditioned directly."""

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import block_diag

import fdabridge as fb
from fdabridge.pca.latent import ConditionalExpectation, LatentModel, Noise, bands
from fdabridge.pca.latent.information import information
from fdabridge.pca.latent.inputs import read_sample
from fdabridge.pca.latent.posterior import invert
from fdabridge.pca.latent.prior import cavities, choose_variances, log_volume, penalised_inverse
from tests.oracles import assert_close

SPACE = fb.DirectSum({"a": fb.BSpline((0, 1), 6), "b": fb.BSpline((2, 5), 5)})
GRID = np.linspace(2, 5, 7)


def random_model(rng, between=0):
    def functions(count):
        return fb.FunctionalData(rng.normal(size=(count, SPACE.size)), SPACE)

    noise = tuple(
        Noise(fb.FunctionalData(rng.normal(-1, 0.5, (1, part.size)), part)) for part in SPACE.parts
    )
    shared = functions(between) if between else None
    return LatentModel(functions(1) + 50, functions(3), noise, subject_factors=shared)


def random_data(rng, count, kind):
    """Visits of "a", which the first subject lacks, and "b" on a grid."""
    ids = np.repeat(np.arange(count), 4)
    values = np.where(ids == 0, np.nan, rng.normal(50, 1, len(ids)))
    times = rng.random(len(ids)) if kind == "own" else np.tile([0, 0.3, 0.5, 1], count)
    gridded = rng.normal(50, 1, (count, len(GRID)))
    gridded[rng.random(gridded.shape) < 0.3 if kind == "own" else [1, 4]] = np.nan
    return fb.combine(
        {"a": fb.IrregularData(ids, times, values), "b": fb.FunctionalData(gridded, GRID)}
    )


def one_curve(model, data, curve):
    """Return a curve's design matrix, values and noise variances."""
    visits, row = data.variable("a")[curve], data.variable("b").coefs[curve]
    times = visits.points, GRID[~np.isnan(row)]
    design = block_diag(*(part(t) for part, t in zip(SPACE.parts, times, strict=True)))
    logs = np.concatenate([one.log_variance.coefs[0] for one in model.noise])
    return design, np.append(visits.values, row[~np.isnan(row)]), np.exp(design @ logs)


def brute_force(model, data, groups):
    """Return the log density, and the mean and covariance of all subjects' and curves' scores."""
    designs, values, noise = zip(
        *(one_curve(model, data, i) for i in range(len(data))), strict=True
    )
    loadings = block_diag(*(design @ model.factors.rows.T for design in designs))
    if groups is not None:
        shared = [
            np.kron(np.eye(groups.max() + 1)[group], design @ model.subject_factors.rows.T)
            for group, design in zip(groups, designs, strict=True)
        ]
        loadings = np.hstack([np.vstack(shared), loadings])
    centred = np.concatenate(values) - np.vstack(designs) @ model.mean.rows[0]
    covariance = loadings @ loadings.T + np.diag(np.concatenate(noise))
    gain = np.linalg.solve(covariance, loadings).T
    density = stats.multivariate_normal(cov=covariance).logpdf(centred)
    return density, gain @ centred, np.eye(len(gain)) - gain @ loadings


@pytest.mark.parametrize("kind", ["own", "shared"])
@pytest.mark.parametrize("between", [0, 2])
def test_likelihood_scores_and_gradient(kind, between):
    rng = np.random.default_rng(0)
    model, data = random_model(rng, between), random_data(rng, 36, kind)
    groups = np.append(np.arange(12), rng.integers(0, 12, 24)) if between else None
    posterior = model.condition(read_sample(data), groups)
    density, scores, covariance = brute_force(model, data, groups)
    assert posterior.log_likelihood == pytest.approx(density, rel=1e-10)
    assert_close(posterior.weights[:, -3:].ravel(), scores[12 * between :])
    own = covariance.diagonal()[12 * between :].reshape(-1, 3).sum(axis=0)
    assert_close(posterior.covariance_sums.sum(axis=0).diagonal()[between:], own)
    if between:
        assert_close(posterior.between_scores.ravel(), scores[:24])
    for name, columns in ("mean", [0]), ("subject_factors", [1, 2]), ("factors", [-3, -2, -1]):
        if (old := getattr(model, name)) is not None:
            step = 1e-5 * rng.normal(size=old.shape)
            ends = [model.replace(**{name: old.with_coefs(old.coefs + s)}) for s in (step, -step)]
            rise = np.subtract(*(brute_force(one, data, groups)[0] for one in ends)) / 2
            assert np.vdot(posterior.gradient()[:, columns].T, step) == pytest.approx(rise, 1e-5)
    # The information about the mean is exact: it is the curvature of the density.
    step = rng.normal(size=model.mean.shape)
    ends = [model.replace(mean=model.mean.with_coefs(model.mean.coefs + s)) for s in (step, -step)]
    curvature = 2 * density - sum(brute_force(one, data, groups)[0] for one in ends)
    assert step[0] @ information(posterior)[0] @ step[0] == pytest.approx(curvature, 1e-8)


def test_information_about_one_factor_is_fishers():
    rng = np.random.default_rng(1)
    model, data = random_model(rng), random_data(rng, 60, "own")
    model = model.replace(mean=model.mean * 0 + 50, factors=3 * model.factors[:1])
    step, expected = rng.normal(size=SPACE.size), 0
    for curve in range(len(data)):
        design, _, noise = one_curve(model, data, curve)
        factor, change = design @ model.factors.rows[0], design @ step
        ratio = np.linalg.solve(
            np.outer(factor, factor) + np.diag(noise),
            np.outer(factor, change) + np.outer(change, factor),
        )
        expected += np.trace(ratio @ ratio) / 2
    found = information(model.condition(read_sample(data)))[1]
    assert step @ found @ step == pytest.approx(expected, 1e-8)


def test_bands_and_standard_errors():
    rng = np.random.default_rng(2)
    model, data = random_model(rng), random_data(rng, 5, "own")
    scoring, t = ConditionalExpectation(model, np.diag([3.0, 2.0, 1.0])), np.array([0.1, 0.6])
    _, scores, covariance = brute_force(model, data, None)
    assert_close(
        scoring.score_errors(data), np.sqrt(covariance.diagonal()).reshape(5, 3) * [3, 2, 1]
    )
    loadings = np.kron(np.eye(5), model.factors.variable("a")(t).T)
    centre = (loadings @ scores).reshape(5, 2) + model.mean.variable("a")(t)
    variances = (loadings @ covariance @ loadings.T).diagonal().reshape(5, 2)
    for noise in (False, True):
        lower, upper = scoring.bands(data, t, 0.9, noise=noise, variable="a")
        total = variances + noise * np.exp(model.noise[0].log_variance(t))
        assert_close((lower + upper) / 2, centre)
        assert_close((upper - lower) / 2, stats.norm.ppf(0.95) * np.sqrt(total))


def test_parameter_errors_reach_the_bands_by_the_delta_method():
    rng = np.random.default_rng(3)
    model, data, t = random_model(rng), random_data(rng, 4, "own"), [2.5, 4.0]
    step = rng.normal(size=(4, SPACE.size))

    def moved(size):
        rows = np.vstack([model.mean.rows, model.factors.rows]) + size * step
        return model.replace(
            mean=model.mean.with_coefs(rows[:1]), factors=model.factors.with_coefs(rows[1:])
        )

    def components(one):
        values, vectors = np.linalg.eigh(one.factors.inner())
        return vectors * np.sign(vectors[0]) * np.sqrt(values)

    def scoring(one):
        return ConditionalExpectation(one, components(one))

    uncertain = scoring(model.replace(covariance=(np.outer(step, step),)))
    up, down = scoring(moved(1e-6)), scoring(moved(-1e-6))
    slope = (up.predict(data, t, None, "b") - down.predict(data, t, None, "b")) / 2e-6
    wide, narrow = (
        np.subtract(*one.bands(data, t, variable="b")) ** 2 / (2 * stats.norm.ppf(0.975)) ** 2
        for one in (uncertain, scoring(model))
    )
    assert_close(wide - narrow, slope**2, 1e-5)
    up, down = (
        np.linalg.inv(one.to_scores) @ one.model.factors.variable("b")(t) for one in (up, down)
    )
    lower, upper = uncertain.component_bands(t, variable="b")
    assert_close((upper - lower) / 2 / stats.norm.ppf(0.975), np.abs(up - down) / 2e-6, 1e-5)


def test_a_known_model_on_a_grid_interpolates():
    t = np.linspace(0, 1, 5)
    mean, shapes = fb.FunctionalData([t], t), fb.FunctionalData([np.cos(t), t**2], t)
    scoring = ConditionalExpectation.from_components(mean, shapes, [4, 1], 0.3)
    times, values = np.array([0.1, 0.7]), np.array([1.0, -1.0])
    loadings = shapes(times).T * [4, 1]
    covariance = loadings @ shapes(times) + 0.3 * np.eye(2)
    found = scoring.scores(None, fb.IrregularData([1, 1], times, values))
    assert_close(found[0], np.linalg.solve(covariance, values - times) @ loadings)
    with pytest.raises(ValueError, match="own uncertainty"):
        scoring.mean_bands(t)
    with pytest.raises(ValueError, match="positive"):
        ConditionalExpectation.from_components(mean, shapes, [4, 1], 0)
    with pytest.raises(ValueError, match="share a grid"):
        waves = shapes.to(fb.Fourier((0, 1), 3))
        ConditionalExpectation.from_components(waves[:1], waves, [4, 1], 1)


def test_the_sweep_inverts():
    roots = np.random.default_rng(0).normal(size=(50, 3, 2))
    inverses, log_dets = invert(roots @ roots.mT)
    assert_close(inverses, np.linalg.inv(np.eye(3) + roots @ roots.mT))
    assert_close(log_dets, np.linalg.slogdet(np.eye(3) + roots @ roots.mT)[1])


def test_a_cavity_gives_the_exact_marginal_likelihood_of_one_variance():
    rng = np.random.default_rng(0)
    design, values, variances = rng.normal(size=(8, 4)), rng.normal(size=8), rng.random(4)
    gram = design.T @ design
    h, q = cavities(gram, penalised_inverse(gram, variances), values @ design)

    def exact(v):
        covariance = design * np.append(v, variances[1:]) @ design.T + np.eye(8)
        return stats.multivariate_normal(cov=covariance).logpdf(values)

    assert exact(2) - exact(0) == pytest.approx(q[0] ** 2 / (1 + 2 * h[0]) - np.log1p(2 * h[0]) / 2)
    assert 2 * log_volume(gram, variances) == pytest.approx(
        np.log(np.linalg.det(np.eye(4) + gram * variances))
    )


def test_the_prior_smooths_nearly_as_well_as_the_true_spectrum():
    rng, spectrum = np.random.default_rng(0), 0.15 * (1 + (np.arange(20) / 6) ** 2) ** -3
    seen = rng.normal(size=(200, 20)) * np.sqrt(spectrum + 1e-3)
    found = choose_variances(np.full(seen.shape, 1e3), 1e3 * seen)
    kept = found / (found + 1e-3)
    risk = np.sum((1 - kept) ** 2 * spectrum + kept**2 * 1e-3)
    assert risk < 1.05 * np.sum(1 / (1 / spectrum + 1e3))


def test_student_tails_are_found_and_give_their_coverage():
    rng, counts = np.random.default_rng(0), np.full(4000, 5)
    scales = 4 / rng.chisquare(6, 4000)
    squares, new = scales * rng.chisquare(counts), np.abs(np.sqrt(scales) * rng.normal(size=4000))
    assert bands.tail_df(squares, counts) == pytest.approx(6, rel=0.2)
    assert bands.tail_df(rng.chisquare(counts), counts) == np.inf
    limits = bands.student_quantiles(np.full(4000, stats.norm.ppf(0.95)), 6, squares, counts)
    assert np.mean(new < limits) == pytest.approx(0.9, abs=0.012)
    assert_close(
        bands.normal_deviates(limits, 6, squares, counts), np.full(4000, stats.norm.ppf(0.95))
    )
    assert bands.small_sample(np.array(stats.norm.ppf(0.975)), 12) == pytest.approx(
        stats.t.ppf(0.975, 11)
    )
