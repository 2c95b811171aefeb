"""Each kind of fit gives the library's numbers, is stored, and scores new curves."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import fdabridge as fb
from fdabridge.r.files import read_tree
from fdabridge.r.tree import numeric
from tests.cli.conftest import CURVES, GROWTH
from tests.oracles import assert_close

RNG = np.random.default_rng(0)


def scores(folder):
    return pd.read_csv(f"{folder}/scores.csv").filter(like="PC").to_numpy()


@pytest.fixture(scope="module")
def visits():
    ids, times = np.repeat(np.arange(40), 6), RNG.random(240)
    level = RNG.normal(size=40)[ids]
    x, y = level * np.sin(3 * times), 100 * level * times
    noise = RNG.normal(size=(2, 240))
    table = pd.DataFrame(
        {"Maus": ids, "Alter": times, "x": x + noise[0] / 9, "y": y + 9 * noise[1]}
    )
    return table.astype({"Maus": str}).assign(Maus=lambda t: "m" + t.Maus)


@pytest.mark.parametrize("model", ["", "--n-basis 12", "--varimax --lam loo"])
def test_whole_curves(run, no_figures, model):
    fb.write_csv("new.csv", GROWTH[:3])
    run(f"fpca work.RData --name heights -k 3 {model} -o fit")
    run("apply fit/fpca.rds new.csv --at 2,10")
    assert_close(scores("new-scores"), scores("fit")[:3])
    fitted = fb.read_csv("new-scores/trajectories.csv")
    assert list(fitted.labels) == list(GROWTH.labels[:3])
    assert np.abs(fitted.coefs - GROWTH[:3]([2, 10])).max() < 4


@pytest.mark.parametrize("values", [["x"], ["x", "y"]])
def test_visits(run, no_figures, visits, values):
    visits.to_csv("visits.csv", index=False)
    visits[visits.Maus == "m1"].iloc[:, ::-1].to_csv("new.csv", index=False)
    named = " ".join(f"--value {name}" for name in values)
    assert "noise variance" in run(f"fpca visits.csv --id Maus --time Alter {named} -o fit")
    data = fb.from_pandas(visits, id="Maus", time="Alter", value=values)
    model = fb.SparseFPCA().fit(data)
    assert_close(scores("fit"), model.transform(data), 1e-6)
    run("apply fit/fpca.rds new.csv -o new")
    assert_close(scores("new"), scores("fit")[1:2])
    bands = pd.read_csv("new/bands.csv").tail(101)
    lower, upper = model.bands(data[1], bands.Alter, variable=len(values) - 1)
    assert_close(bands[["lower", "upper"]].T, np.r_[lower, upper], 1e-6)
    assert_close(bands.fitted, (lower + upper)[0] / 2, 1e-6)
    assert_close(
        fb.read_csv("fit/trajectories.csv").variable(len(values) - 1).coefs[1], bands.fitted
    )


def test_gaps_go_to_sparse_fpca(run, no_figures):
    values = np.where(RNG.random((20, 31)) < 0.1, np.nan, GROWTH.coefs[:20])
    values[0, 3] = -np.inf
    fb.write_csv("gaps.csv", GROWTH[:20].with_coefs(values))
    run(run("fpca gaps.csv -k 2 -o fit", status=2).splitlines()[1])
    assert isinstance(fb.read_model("fit/fpca.rds"), fb.SparseFPCA)
    assert np.abs(fb.read_csv("fit/trajectories.csv").coefs - GROWTH.coefs[:20]).mean() < 2


def test_several_whole_variables_in_any_order(run):
    gait = fb.datasets.load_gait().angles
    both = fb.combine({"hip": gait.variable(0), "knee": gait.variable(1).restrict((0, 0.5)) * 100})
    fb.write_csv("both.csv", both)
    fb.write_csv("new.csv", fb.combine({n: both.variable(n)[:2] for n in ("knee", "hip")}))
    run("fpca both.csv -k 2 -o fit")
    run("apply fit/fpca.rds new.csv -o new")
    assert_close(scores("fit"), fb.FPCA(2).fit_transform(both))
    assert_close(scores("new"), scores("fit")[:2])
    assert fb.read_csv("fit/components.csv").space.names == ("hip", "knee")


def test_variables_in_one_array(run, no_figures):
    gait = fb.datasets.load_gait().angles
    fb.write_csv("gait.csv", gait, "long")
    run("fpca gait.csv -k 2 --scale -o fit")
    run("apply fit/fpca.rds gait.csv -o new")
    assert_close(scores("new"), fb.FPCA(2, scale=True).fit_transform(gait))


def test_several_curves_a_subject(run, no_figures):
    points, who = np.linspace(0, 1, 15), np.repeat(np.arange(20), 3)
    values = RNG.normal(size=(20, 1))[who] * np.sin(3 * points) + RNG.normal(size=(60, 1)) * points
    values += RNG.normal(size=values.shape) / 10
    index = pd.MultiIndex.from_arrays([who, [1, 2, 3] * 20], names=["who", "day"])
    pd.DataFrame(values, index, points).to_csv("days.csv")
    fb.write_rdata("days.RData", {"y": fb.FunctionalData(values, points), "who": who})
    assert "intraclass" in run("fpca days.csv --groups who --visits day -k 1,1 -o fit")
    model, data = fb.MultilevelFPCA((1, 1)), fb.FunctionalData(values, points)
    assert_close(scores("fit"), model.fit_transform(data, groups=who, visits=[1, 2, 3] * 20), 1e-6)
    assert len(fb.read_csv("fit/subjects.csv")) == 20
    run("apply fit/fpca.rds days.csv --groups who --visits day -o new")
    assert_close(scores("new"), scores("fit"))
    assert "--groups" in run("apply fit/fpca.rds days.csv", status=2)
    assert "--basis and --n-basis" in run("fpca days.RData --groups who --n-basis 8", status=2)
    run("fpca days.RData --groups who -k 1,1 -o plain")
    assert_close(scores("plain"), model.fit_transform(data, groups=who), 1e-6)


def test_registration_is_stored_and_applied(run, no_figures):
    points, peaks = np.linspace(0, 1, 41), np.linspace(0.4, 0.6, 12)[:, None]
    data = fb.FunctionalData(
        RNG.uniform(1, 2, (12, 1)) * np.exp(-60 * (points - peaks) ** 2), points
    )
    fb.write_csv("peaks.csv", data)
    assert "is phase" in run("fpca peaks.csv --register -k 1 -o fit")
    assert np.ptp(fb.read_csv("fit/registered.csv").coefs.argmax(axis=1)) <= 1
    assert Path("fit/registration.png").read_bytes().startswith(b"\x89PNG")
    run("apply fit/fpca.rds peaks.csv -o new")
    assert_close(scores("new"), scores("fit"), 0.02)
    assert_close(fb.read_model("fit/fpca.rds").transform(data), scores("new"))
    assert_close(fb.read_rds("fit/fpca.rds").scores, scores("fit"))
    tree = read_tree("fit/fpca.rds")[0]
    assert "pca.fd" in tree.classes
    tree.values[tree.names.index("scores")] = numeric(-scores("fit"))
    fb.write_rds("edited.rds", tree)
    assert "changed in R" in run("apply edited.rds peaks.csv", status=2)
    assert_close(fb.read_csv("new/warps.csv").coefs, fb.read_csv("fit/warps.csv").coefs, 0.02)


def test_curves_at_other_points_are_refused_with_options_that_exist(run, no_figures):
    fb.write_csv("new.csv", GROWTH[:3].to(np.linspace(1, 18, 9)))
    run("fpca work.RData --name heights -o fit")
    assert "fit again with --sparse or --basis" in run("apply fit/fpca.rds new.csv", status=2)
    run("fpca work.RData --name heights --basis bspline -o fit")
    assert "Wrote" in run("apply fit/fpca.rds new.csv")


def test_a_pipeline_is_applied_whole(run):
    inner = make_pipeline(fb.Smoother(fb.BSpline((1, 18), 12), lam=50), fb.FPCA(2))
    for pipeline in (inner, make_pipeline(inner[:1], "passthrough", inner[1:])):
        expected = pipeline.fit_transform(GROWTH)
        fb.write_rds("pipe.rds", pipeline)
        run("apply pipe.rds work.RData --name heights -o new")
        assert_close(scores("new"), expected)


def test_a_fit_with_no_estimator(run):
    fit = fb.fpca(CURVES, 2)
    fb.write_rdata("fits.RData", {"pca": fit, "grid": fb.fpca(GROWTH, 2)})
    assert "--fit-name. The file holds: pca, grid" in run("apply fits.RData work.RData", status=2)
    line = "apply fits.RData work.RData --name heights --fit-name pca -o new"
    assert "Wrote" in run(run(line, status=2).splitlines()[1])
    run(f"{line} --smooth 0.1")
    assert_close(scores("new"), fit.scores)
    run("apply fits.RData work.RData --name curves --fit-name grid -o new")
    assert_close(scores("new"), fb.fpca(GROWTH, 2).transform(CURVES.to(GROWTH.space)))
