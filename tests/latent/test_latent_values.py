"""Steps of the model search, against what each must preserve or detect."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

import fdabridge as fb
from fdabridge.pca.latent import ConditionalExpectation, LatentModel, Noise
from fdabridge.pca.latent.bands import calibration
from fdabridge.pca.latent.estimate import Estimate
from fdabridge.pca.latent.observations import FEW_MEASUREMENTS, Observations
from fdabridge.pca.latent.posterior import Columns
from fdabridge.pca.latent.problem import State
from fdabridge.pca.latent.ranks import shared_factor
from tests.oracles import assert_close


def test_replicates_at_shared_times_are_all_kept():
    values = np.random.default_rng(0).normal(size=40)
    data = fb.IrregularData(np.repeat(range(10), 4), np.tile([0, 1, 1, 2], 10), values)
    observations = Observations.of(data, 0.0, 1.0)
    assert observations.counts.tolist() == [4] * 10
    assert observations.values.sum() == pytest.approx(values.sum())


def test_bands_are_seldom_recalibrated_for_normal_errors_and_always_for_wide_ones():
    errors = np.abs(np.random.default_rng(0).normal(size=(200, 1000)))
    # Two standard errors, on one side.
    assert np.mean([calibration(row) is not None for row in errors]) < 0.06
    assert all(calibration(1.3 * row) is not None for row in errors)


def two_factors(rng):
    return State(rng.normal(size=(3, 5)), Columns(1, 0, 2), np.ones(1), rng.uniform(1, 2, (4, 5)))


def test_dispersion_discounts_the_information_about_factors_but_not_about_the_mean():
    rng = np.random.default_rng(0)
    state, roots = two_factors(rng), rng.normal(size=(3, 5, 9))
    information = roots @ roots.mT
    plain = Estimate(SimpleNamespace(variables=()), state, None, information, None, 0, True)
    heavy = replace(
        plain,
        state=state._replace(dispersion=3.0),
        information=information * np.array([1, 3, 3])[:, None, None],
    )
    assert heavy.complexity == pytest.approx(plain.complexity)


def repeated_curves(correlation):
    """Return a fit with three curves a subject, whose first scores correlate within subjects."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(4000), 3)
    scores = rng.normal(size=(len(groups), 3))
    scores[:, 1] *= np.sqrt(1 - correlation)
    scores[:, 1] += np.sqrt(correlation) * rng.normal(size=4000)[groups]
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    statistics = SimpleNamespace(subjects=SimpleNamespace(groups=groups, members=members))
    problem, posterior = SimpleNamespace(statistics=statistics), SimpleNamespace(weights=scores)
    return Estimate(problem, two_factors(rng), posterior, None, None, 0, True)


def test_a_shared_factor_takes_its_correlation_and_leaves_the_total_covariance():
    estimate = repeated_curves(0.4)
    old, new = estimate.state.coordinates[1:], shared_factor(estimate).coordinates[1:]
    assert_close(new.T @ new, old.T @ old)
    # The sampling error of the correlation is about 0.01.
    assert_close(np.outer(new[0], new[0]), 0.4 * np.outer(old[0], old[0]), 0.15)


def test_independent_curves_share_no_factor():
    assert shared_factor(repeated_curves(0.0)) is None


def test_the_charge_for_values_at_a_floor_fades_as_curves_get_more_measurements():
    def charge(count):
        values = np.random.default_rng(0).normal(size=(50, count)).clip(min=0)
        data = fb.FunctionalData(values, np.arange(count))
        return Observations.of(data, 0.0, 1.0).bound_variances.max()

    few = int(FEW_MEASUREMENTS)
    assert charge(2) == charge(few) > charge(2 * few) > charge(4 * few) > 0


def test_one_of_two_variables_is_predicted_at_its_own_points():
    rng, basis = np.random.default_rng(0), fb.BSpline((0, 1), 5)
    space = fb.DirectSum({"a": basis, "b": basis})
    mean, factors = (fb.FunctionalData(rng.normal(size=(n, 10)), space) for n in (1, 2))
    noise = Noise(fb.FunctionalData(np.zeros((1, 5)), basis))
    scoring = ConditionalExpectation(LatentModel(mean, factors, (noise, noise)), np.eye(2))
    points = {"a": np.linspace(0, 1, 4), "b": np.linspace(0.1, 0.9, 3)}
    data = fb.combine(
        {name: fb.FunctionalData(rng.normal(size=(6, len(t))), t) for name, t in points.items()}
    )
    found = scoring.predict(data, data, variable="b")
    assert_close(np.ravel(found), np.ravel(scoring.predict(data, points["b"], variable="b")))
