import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from fdabridge.estimators.inputs import read_input
from fdabridge.interop.inputs import read_curves
from tests.oracles import assert_close
from tests.surfaces import smooth_functions, sphere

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
    for at in range(expected.n_variables):
        assert np.array_equal(found.variable(at).coefs, expected.variable(at).coefs)
        # A table has no place for a grid's limits.
        assert found.variable(at).space.matches(expected.space)
    assert list(found.labels) == list(expected.labels)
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


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("degree", [1, 2, 3, 5])
def test_scikit_fdas_domain_and_interpolation_are_kept(degree):
    skfda = pytest.importorskip("skfda")
    spline = skfda.representation.interpolation.SplineInterpolation
    points, between = [1, 2, 2.5, 4, 6, 7, 9], np.linspace(1, 9, 30)
    theirs = skfda.FDataGrid(
        RNG.normal(size=(3, 7)), points, domain_range=(0, 10), interpolation=spline(degree)
    )
    ours = fb.interop.from_skfda(theirs)
    assert_close(ours(between), theirs(between)[..., 0])
    assert fb.interop.to_skfda(ours).domain_range == ((0, 10),)
    assert_close(fb.FPCA(2).fit_transform(theirs), fb.fpca(ours, 2).scores)
    with pytest.raises(ValueError, match="no counterpart"):
        fb.interop.from_skfda(theirs.copy(interpolation=spline(3, monotone=True)))


@pytest.mark.filterwarnings("ignore")
def test_scikit_fdas_surfaces():
    pytest.importorskip("skfda")
    space = fb.ProductGrid(fb.Grid([0.5, 1], limits=(0, 2)), [1, 2, 4, 8])
    data = SAMPLES["surfaces"].with_coefs(SAMPLES["surfaces"].coefs, space)
    back = fb.interop.from_skfda(fb.interop.to_skfda(data))
    assert back.space == space
    assert np.array_equal(back.coefs, data.coefs)


def containers(frame):
    import polars
    import pyarrow

    yield frame
    yield polars.from_pandas(frame)
    yield polars.from_pandas(frame).lazy()
    yield pyarrow.Table.from_pandas(frame)


@pytest.mark.parametrize("layout", ["rows", "long"])
def test_every_librarys_table_gives_the_same_fit(layout):
    data = SAMPLES["growth"]
    frame, expected = fb.to_pandas(data, layout), fb.fpca(data, 2)
    frame = frame.rename(columns=str).reset_index(drop=layout == "long")
    for table in containers(frame):
        assert_same(fb.from_pandas(table), data)
        assert_close(fb.FPCA(2).fit(table).transform(table), expected.scores)
        assert_close(fb.fpca(table, 2).eigenvalues, expected.eigenvalues)


def test_the_dimensions_of_a_dataarray():
    import xarray

    data = SAMPLES["growth"]
    array = fb.interop.to_xarray(data).rename({"Child": "Kind", "Age (years)": "Alter"})
    for turned in (array, array.T):
        assert_close(fb.FPCA(2).fit_transform(turned), fb.fpca(data, 2).scores)
    assert np.shares_memory(read_curves(array).coefs, array.data)
    assert len(fb.interop.from_xarray(array[0])) == 1
    both = fb.interop.from_xarray(xarray.Dataset({"cm": array, "m": array / 100}))
    assert_close(both.variable("m").coefs, data.coefs / 100)

    years = xarray.DataArray(np.ones((12, 20)), {"month": range(1, 13), "year": range(2001, 2021)})
    for read in (fb.interop.from_xarray, fb.FPCA().fit):
        with pytest.raises(ValueError, match=r"from_xarray\(array, sample='year'\)"):
            read(years)
    for options in ({"sample": "year"}, {"point": "month"}):
        assert fb.interop.from_xarray(years, **options).shape == (20, 12)
    assert list(read_curves(xarray.DataArray(np.ones((5, 3)))).points) == [1, 2, 3]
    with pytest.raises(ValueError, match="among the dimensions"):
        fb.interop.from_xarray(years, "day")
    with pytest.raises(ValueError, match="not numbers or dates"):
        fb.interop.from_xarray(array, "Kind")


def test_estimators_share_an_array_and_refuse_a_list_of_samples():
    values, data = RNG.normal(size=(5, 4)), SAMPLES["growth"]
    assert np.shares_memory(read_input(fb.FPCA(), values, reset=True).coefs, values)
    both = fb.combine({"a": data, "b": fb.IrregularData.from_matrix(data)})
    assert read_input(fb.SparseFPCA(), both, reset=True) is both
    with pytest.raises(ValueError, match="combine"):
        fb.FPCA().fit([data, data])


def test_columns_that_name_no_points_must_keep_their_order():
    frame = pd.DataFrame(RNG.normal(size=(5, 3)), columns=list("xyz")).assign(id=list("abcde"))
    pca = fb.FPCA(2).fit(frame)
    assert_close(pca.transform(frame), pca.decomposition_.scores)
    with pytest.raises(ValueError, match="same order"):
        pca.transform(frame[["y", "x", "z", "id"]])


def test_bare_arrays_and_results():
    masked = np.ma.masked_greater([[1.0, 2], [3, 9]], 5)
    assert np.isnan(read_input(fb.FPCA(), masked, reset=True).coefs[1, 1])
    smoothed = fb.smooth(SAMPLES["growth"], fb.BSpline((1, 18), 5), 1)
    pca = fb.FPCA(2).fit(smoothed)
    assert pca.mean_.space == smoothed.data.space
    with pytest.raises(ValueError, match="bare array"):
        pca.transform(smoothed.data.coefs)


def test_an_estimator_takes_rows_as_samples_but_not_against_the_evidence():
    values = RNG.normal(size=(12, 3))
    assert read_curves(pd.DataFrame(values, columns=list("abc"))).shape == (12, 3)
    assert read_curves(pd.DataFrame(values, range(1, 13), [2001, 2002, 2003])).shape == (12, 3)
    with pytest.raises(ValueError, match="transposed"):
        read_curves(fb.to_pandas(SAMPLES["growth"], "columns"))
    visits = {
        "a": np.repeat([1, 2, 3], 4),
        "b": [0, 1, 2, 5] * 3,
        "c": values[:, 0],
        "d": range(12),
    }
    with pytest.raises(ValueError, match="id='a', time='b', value='c'"):
        read_curves(pd.DataFrame(visits))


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
