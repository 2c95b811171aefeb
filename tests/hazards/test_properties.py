import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import fdabridge as fb
from fdabridge.r.mapping import from_tree, to_tree
from fdabridge.r.serialize import dump, load
from tests.oracles import assert_close

DRAWN = st.integers(0, 2**32).map(np.random.default_rng)
KINDS = st.sampled_from(["grid", "splines", "fourier"])
SCALES = st.floats(-8, 8).map(lambda power: 10.0**power)
TEXT = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))


def sample(rng, kind, start=0.0, width=1.0):
    size, count = rng.integers(5, 12) | 1, rng.integers(6, 30)
    steps = np.cumsum(rng.uniform(0.2, 1, size))
    points, domain = start + width * (steps - steps[0]) / np.ptp(steps), (start, start + width)
    space = {
        "grid": fb.Grid(points),
        "splines": fb.BSpline(domain, knots=points[2:-2]),
        "fourier": fb.Fourier((0, width), size),
    }[kind]
    coefs = rng.normal(size=(count, size, *[2] * rng.integers(2)))
    return fb.FunctionalData(coefs * np.sqrt(width) ** (kind == "fourier"), space)


@given(DRAWN, KINDS, st.sampled_from([0, 1e-4]))
def test_the_order_of_the_curves_does_not_matter(rng, kind, lam):
    data = sample(rng, kind)
    order = rng.permutation(len(data))
    assert_close(fb.fpca(data[order], 3, lam=lam).scores, fb.fpca(data, 3, lam=lam).scores[order])


@given(st.integers(0, 2**32), KINDS, SCALES, SCALES, st.floats(-100, 100))
def test_affine_changes_of_time_and_value(seed, kind, width, scale, shift):
    plain = fb.fpca(sample(np.random.default_rng(seed), kind), 3, lam=1e-4)
    moved = (sample(np.random.default_rng(seed), kind, shift * width, width) + shift) * scale
    assert_close(
        fb.fpca(moved, 3, lam=1e-4 * width**4).scores, plain.scores * scale * np.sqrt(width), 1e-8
    )


@given(DRAWN, KINDS, st.booleans())
def test_all_components_are_orthonormal_and_rebuild_the_curves(rng, kind, centering):
    data = sample(rng, kind)
    fit = fb.fpca(data, centering=centering)
    assert_close(fit.components.inner(), np.eye(fit.n_components))
    assert_close(fit.inverse_transform().coefs, data.coefs)


@given(DRAWN, KINDS, st.lists(TEXT, min_size=30, max_size=30), TEXT.filter(bool))
def test_curves_survive_rs_format(rng, kind, labels, name):
    data = sample(rng, kind)
    data = fb.FunctionalData(
        data.coefs, data.space, labels[: len(data)], names=fb.Names(name, name, name)
    )
    stream = io.BytesIO()
    dump(to_tree(data), stream)
    back = from_tree(load(io.BytesIO(stream.getvalue()))[0])
    assert (back.space, back.names, list(back.labels)) == (
        data.space,
        data.names,
        list(data.labels),
    )
    assert np.array_equal(back.coefs, data.coefs)
