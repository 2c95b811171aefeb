import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from benchmarks.surfaces import smooth_functions, sphere
from tests.oracles import assert_close

RNG = np.random.default_rng(0)
SAMPLES = {
    "growth": fb.datasets.load_growth().height,
    "gait": fb.datasets.load_gait().angles,
    "dates": fb.FunctionalData(
        RNG.normal(size=(3, 4)),
        pd.date_range("2024-03-30", periods=4, tz="Europe/Paris"),
        list("abc"),
    ),
    "surfaces": fb.FunctionalData(
        RNG.normal(size=(3, 2, 4)), fb.ProductGrid([0.5, 1], [1, 2, 4, 8]), list("abc")
    ),
}


def assert_same(found, expected):
    assert np.array_equal(found.coefs, expected.coefs)
    assert (found.space, list(found.labels)) == (expected.space, list(expected.labels))
    assert found.names.variables == expected.names.variables


@pytest.mark.parametrize("name", SAMPLES)
def test_pandas_and_xarray(name):
    data = SAMPLES[name]
    assert_same(fb.from_pandas(fb.to_pandas(data)), data)
    assert_same(fb.interop.from_xarray(fb.interop.to_xarray(data)), data)
    long = fb.to_pandas(data, "long")
    axes = 2 + (name == "surfaces")
    assert_same(
        fb.from_pandas(
            long, id=long.columns[0], time=long.columns[1:axes], value=long.columns[axes:]
        ),
        data,
    )


def test_scores_as_a_labelled_table():
    scores = fb.to_pandas(fb.FPCA(2).fit(SAMPLES["growth"]))
    assert (list(scores.columns), scores.index[0], scores.index.name) == (
        ["PC1", "PC2"],
        "boy01",
        "Child",
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "space",
    [
        fb.Grid([1, 1.2, 2, 3]),
        fb.BSpline((1, 3), order=3, knots=[1.5, 2.5], drop=[0]),
        fb.Fourier((1, 3), 5, period=2.5, drop=[1]),
        fb.Monomial((1, 3), exponents=[0, 2, 3, 5]),
    ],
    ids=repr,
)
def test_scikit_fda_holds_the_same_functions(space):
    pytest.importorskip("skfda")
    data, points = fb.FunctionalData(RNG.normal(size=(3, 4, 2)), space, list("abc")), [1.1, 2.9]
    theirs = fb.interop.to_skfda(data)
    assert_close(theirs(points), data(points))
    assert_close(fb.interop.from_skfda(theirs)(points), data(points))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_mesh_files(tmp_path):
    import meshio
    import nibabel

    mesh = sphere(60)
    data = fb.FunctionalData(smooth_functions(mesh), mesh, ["PC1", "PC2", "PC3"])
    fb.write_mesh(tmp_path / "a.vtu", data)
    assert fb.read_mesh(tmp_path / "a.vtu") == mesh
    assert np.array_equal(meshio.read(tmp_path / "a.vtu").point_data["PC2"], data.coefs[1])
    fb.write_mesh(tmp_path / "a.func.gii", data, nodes=slice(10))
    assert_close(nibabel.load(tmp_path / "a.func.gii").darrays[2].data, data.coefs[2, :10], 1e-6)
    fb.write_mesh(tmp_path / "lh.surf.gii", mesh)
    nibabel.freesurfer.write_geometry(
        tmp_path / "rh.white", mesh.vertices + 3, mesh.triangles, "made"
    )
    both = fb.read_mesh(tmp_path / "lh.surf.gii", tmp_path / "rh.white")
    assert_close(np.bincount(both.parts, both.areas), [mesh.areas.sum()] * 2, 1e-5)
    with pytest.raises(ValueError, match="triangles"):
        fb.read_mesh(tmp_path / "a.func.gii")
    with pytest.raises(ValueError, match="Functions go in"):
        fb.write_mesh(tmp_path / "a.stl", data)
