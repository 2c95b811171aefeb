"""Every result and estimator is stored whole."""

import datetime
import enum
import re
import subprocess
import sys
import uuid
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import Delaunay

import fdabridge as fb
from fdabridge._utils.records import Record
from fdabridge.r.mapping import from_tree, to_tree
from fdabridge.r.serialize.environments import variables_of
from fdabridge.r.storage.sharing import vectors
from fdabridge.r.tree import character, identical, named_list, numeric
from tests.oracles import assert_close, rough_curves
from tests.r.sameness import assert_same

RNG = np.random.default_rng(0)
VALUES, POINTS = rough_curves(40, 21)
CURVES = fb.FunctionalData(
    VALUES, POINTS, np.arange(100, 140), names=fb.Names("Age", "cm", "Child")
)
BASIS = fb.BSpline((0, 1), 7)
PAIR = CURVES.with_coefs(np.dstack([VALUES, VALUES[::-1] ** 2]))
IMAGES = fb.FunctionalData(RNG.normal(size=(40, 3, 4)), fb.ProductGrid([0, 1, 3], range(4)))
BOTH = fb.combine({"height": CURVES.to(BASIS), "scan": IMAGES})
VISITS = fb.IrregularData.from_matrix(
    np.where(RNG.random(VALUES.shape) < 0.25, VALUES, np.nan), POINTS, CURVES.labels
)
MARKERS = fb.combine({"a": VISITS, "b": VISITS.replace(values=VISITS.values**2)[3:]})
BUMPS = CURVES.with_coefs(np.exp(-40 * (POINTS - RNG.uniform(0.4, 0.6, (40, 1))) ** 2))[:12]
NODES = np.array([(a, b) for a in np.linspace(0, 1, 6) for b in np.linspace(0, 1, 6)])
MESH = fb.Mesh(NODES, Delaunay(NODES).simplices)
ON_MESH = RNG.normal(size=(20, 2)) @ np.sin(3 * NODES.T) + RNG.normal(0, 0.01, (20, 36))
FORWARD = np.exp(-20 * ((NODES[::3, None] - NODES) ** 2).sum(2))
OUTCOME = VALUES[:, 5] + RNG.normal(0, 0.1, 40)
GROUPS = np.arange(40) // 2
REPEATED = CURVES.with_coefs(VALUES + 2 * VALUES[2 * GROUPS, ::-1])
TABLE = pd.DataFrame({"dose": RNG.normal(size=40), "arm": pd.Categorical(list("ab") * 20)})
WIDE = pd.DataFrame(VALUES, columns=[f"{point}" for point in POINTS])

# How each is made, and the data that it then transforms or predicts.
ESTIMATORS = {
    "grid": (lambda: fb.FPCA(2).fit(CURVES), CURVES),
    "table": (lambda: fb.FPCA(2).set_output(transform="pandas").fit(WIDE), WIDE),
    "searched": (lambda: fb.FPCA(2, lam=[1e-6, 1e-3], components_basis=BASIS).fit(CURVES), CURVES),
    "variables": (lambda: fb.FPCA(2, scale=True).fit(PAIR), PAIR),
    "combined": (lambda: fb.FPCA(2, lam={"height": 1e-4, "scan": 0}).fit(BOTH), BOTH),
    "streamed": (lambda: fb.FPCA(2).partial_fit(CURVES[:20]).partial_fit(CURVES[20:]), CURVES),
    "sparse": (lambda: fb.SparseFPCA(2).fit(VISITS), VISITS),
    "markers": (lambda: fb.SparseFPCA(2).fit(MARKERS), MARKERS),
    "levels": (lambda: fb.MultilevelFPCA((1, 1)).fit(REPEATED, groups=GROUPS), None),
    "mesh": (lambda: fb.MeshFPCA(MESH, 2).fit(ON_MESH), ON_MESH),
    "forward": (
        lambda: fb.MeshFPCA(MESH, 2, forward=sparse.csc_array(FORWARD)).fit(ON_MESH @ FORWARD.T),
        ON_MESH @ FORWARD.T,
    ),
    "smoother": (lambda: fb.Smoother(BASIS, penalty=[(1, 2), (0.5, 1)]).fit(CURVES), CURVES),
    "registration": (lambda: fb.Registration().fit(BUMPS), BUMPS[:3]),
    "shift": (lambda: fb.Registration("shift").fit(BUMPS), BUMPS[:3]),
    "regression": (lambda: fb.FunctionalRegression().fit(CURVES, OUTCOME), CURVES),
    "components": (lambda: fb.FunctionalRegression("pca").fit(CURVES, OUTCOME), CURVES),
    "anova": (lambda: fb.FunctionalRegression().fit(TABLE, CURVES), TABLE),
}
RESULTS = {
    "rotated": lambda: fb.fpca(PAIR, 3, lam=1e-4).varimax(),
    "bootstrap": lambda: fb.bootstrap(CURVES, 2, 5),
    "smooth": lambda: fb.smooth(CURVES, BASIS, penalty=fb.DifferentialOperator.harmonic(1)),
    "smooth visits": lambda: fb.smooth(VISITS[VISITS.counts > 5], BASIS, 1, fill_long_gaps=True),
    "monotone": lambda: fb.smooth(CURVES[:2], BASIS, 1e-3, constraint="monotone"),
    "registered": lambda: fb.register(BUMPS),
    "warps": lambda: fb.register(BUMPS, "shift").warps,
    "phase": lambda: fb.amplitude_phase_fpca(fb.register(BUMPS), 2),
    "cca": lambda: fb.cca(CURVES, CURVES**2, 2),
    "covariance of images": IMAGES.covariance,
    "combined": lambda: BOTH,
    "combined grids": lambda: fb.combine({"x": CURVES, "y": CURVES**2}),
    "markers": lambda: MARKERS,
    "subjects who all lack a marker": lambda: MARKERS[:2],
    "variables on a mesh": lambda: fb.FunctionalData(
        np.dstack([ON_MESH] * 2), MESH, names=fb.Names(variables=("left", "right"))
    ),
    "mesh": lambda: MESH,
    "dated grid": lambda: fb.Grid(
        pd.date_range("2024-01-01", periods=4, tz="+05:30"), [1, 2, 2, 1]
    ),
    "direct sum": lambda: PAIR.direct_sum,
}


@cache
def fitted(name):
    return ESTIMATORS[name][0]()


def apply(estimator, data):
    return (estimator.predict if hasattr(estimator, "coef_") else estimator.transform)(data)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_comes_back_whole(name, through_file):
    estimator, data = fitted(name), ESTIMATORS[name][1]
    back = through_file(estimator, fb.read_model)
    assert_same(back, estimator)
    if data is not None:
        assert_close(apply(back, data), apply(estimator, data), 1e-12)
    if hasattr(estimator, "components_"):
        assert_same(through_file(estimator), estimator.decomposition_)


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_comes_back_whole(name, through_file):
    result = RESULTS[name]()
    assert_same(through_file(result), result)


def test_a_stored_fit_goes_on_learning(through_file):
    back = through_file(fb.FPCA(2).partial_fit(CURVES[:20]), fb.read_model)
    assert_close(
        back.partial_fit(CURVES[20:]).explained_variance_, fitted("grid").explained_variance_
    )


def as_parameter(value, through_file):
    return through_file(fb.Smoother(BASIS, weights=value), fb.read_model).weights


def test_parameters_of_many_types_come_back(through_file):
    dated = fb.IrregularData(["a", "b"], np.array([5, 5], "M8[D]"), [np.nan, 2])
    values = [
        *(None, True, -3, 2**70, -(2**31), 0.1, 1j, "é", "a\0b", b"\xff", np.float32(2), np.True_),
        *({1: [2], ("a",): {3}}, frozenset([1]), range(3), slice(1, None), Path("a/b")),
        *(np.arange(6, dtype="u2").reshape(2, 3).T, np.array(["a", "bc"]), np.array([b"a"])),
        *(np.array([1, "NaT"], "m8[ns]"), np.empty((0, 2)), np.ma.masked_array([1, 2], [0, 1])),
        *(
            sparse.coo_matrix(FORWARD),
            sparse.eye_array(3),
            TABLE.set_index(["dose", "arm"], drop=False),
        ),
        *(pd.Series([1.0], ["x"], name="w"), dated, MARKERS[:2], CURVES.covariance()),
        *(fb.Fourier((0, 1), 5, 2, drop=[1]), fb.Monomial((0, 1), 3), fb.Polygonal([0, 1, 3])),
        *(fb.Constant((0, 1)), fb.Power((1, 2), [0.5]), fb.Exponential((0, 1), [1, 2])),
        *(fb.DifferentialOperator(1, [CURVES[0]]), fb.FunctionalData([[1, 2]], [1, 0])),
    ]
    assert_same(as_parameter(values, through_file), values)


MOMENT = datetime.datetime(2024, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Madrid"), fold=1)
LABELS = [
    [3, 1, 2],
    [0.5, np.nan, 2.0],
    [True, False, True],
    [("a", 1), ("a", 2), 2**64],
    np.array(["2024-01", "2024-02", "NaT"], "M8[M]"),
    [MOMENT, MOMENT.date(), datetime.time(2, 30)],
    [pd.Timestamp(MOMENT), pd.Timestamp("2024-01-01"), pd.Timedelta(1, "ns")],
    [pd.Period("2024Q1"), pd.Interval(0, 1), datetime.timedelta(1, 2, 3)],
    [Decimal("1.10"), Fraction(1, 3), uuid.UUID(int=5)],
    [pd.NA, pd.NaT, None],
]


@pytest.mark.parametrize("labels", LABELS, ids=str)
def test_labels_keep_their_type(labels, through_file):
    curves = CURVES[:3].replace(labels=labels)
    for data in (curves, curves.to(BASIS), VISITS[:3].replace(labels=labels), fb.fpca(curves, 1)):
        assert_same(through_file(data).labels, curves.labels)


def test_labels_of_an_unknown_type_become_text_and_say_so(through_file):
    arms = enum.Enum("Arm", ["A", "B"])
    with pytest.warns(UserWarning, match="Arm are stored as their text"):
        back = through_file(CURVES[:2].replace(labels=list(arms)))
    assert back.labels.tolist() == ["Arm.A", "Arm.B"]


def test_a_function_is_not_lost_silently(through_file):
    estimator = fb.FPCA(2, weights=np.exp).fit(CURVES)
    with pytest.warns(UserWarning, match="cannot hold the function exp"):
        back = through_file(estimator, fb.read_model)
    assert_close(back.transform(CURVES), estimator.transform(CURVES))
    with pytest.raises(ValueError, match=r"function exp.*set_params"):
        back.fit(CURVES)
    assert_close(back.set_params(weights=np.exp).fit(CURVES).components_, estimator.components_)


def test_a_users_subclass_gives_only_its_result(through_file):
    class Mine(fb.FPCA):
        pass

    with pytest.warns(UserWarning, match="Only the result of a Mine"):
        back = through_file(Mine(2).fit(CURVES))
    assert_close(back.transform(CURVES), fitted("grid").transform(CURVES))


def all_vectors(tree):
    """Those of the fields and notes, and those in the state's environment."""
    state = variables_of(tree.attributes["fdabridge"].get("state"))
    return [*vectors(tree), *vectors(named_list(state))]


def doubles(obj):
    return sum(len(one.values) for one in all_vectors(to_tree(obj)) if one.kind == "double")


def test_large_arrays_are_written_once():
    values, points = rough_curves(3000, 40)
    curves = fb.FunctionalData(values, points, [f"c{number}" for number in range(3000)])
    assert doubles(fb.FPCA(10).fit(curves)) < 1.3 * 3000 * 10
    assert doubles(fb.smooth(curves, fb.BSpline((0, 1), 20), 1e-3)) < 1.1 * 3000 * (40 + 20)
    texts = [one for one in all_vectors(to_tree(fb.fpca(curves, 2))) if len(one.values) == 3000]
    assert len(texts) == 1
    assert doubles(fb.Smoother(BASIS, weights=[values, values.copy()])) < 2.1 * values.size


def test_read_model_picks_by_name(tmp_path):
    path = tmp_path / "work.RData"
    fb.write_rdata(path, {"a": fitted("grid"), "b": fitted("smoother"), "c": fb.fpca(CURVES, 1)})
    assert fb.read_model(path, "b").lam_ == fitted("smoother").lam_
    assert fb.read_rdata(path)["b"].lam_ == fitted("smoother").lam_
    with pytest.raises(ValueError, match=r"\['a', 'b'\]: give one"):
        fb.read_model(path)
    with pytest.raises(ValueError, match="no estimator called 'c'"):
        fb.read_model(path, "c")


def test_read_model_reaches_into_lists(tmp_path):
    path = tmp_path / "work.rds"
    fb.write_rds(path, {"folds": [fitted("grid"), fitted("smoother")], "a": {"b": fitted("table")}})
    assert fb.read_model(path, "folds[[2]]").lam_ == fitted("smoother").lam_
    assert_same(fb.read_model(path, "a$b"), fitted("table"))
    with pytest.raises(ValueError, match=re.escape("['folds[[1]]', 'folds[[2]]', 'a$b']")):
        fb.read_model(path)
    fb.write_rds(path, [fitted("grid")])
    assert_same(fb.read_model(path), fitted("grid"))
    fb.write_rds(path, CURVES)
    with pytest.raises(ValueError, match="read with read_rds"):
        fb.read_model(path)


@pytest.mark.parametrize("obj", [CURVES, fb.fpca(CURVES, 1), {"in": [CURVES]}], ids=repr)
def test_a_newer_format_is_refused(obj):
    tree = to_tree(obj)
    noted = next(one for one in vectors(tree) if "fdabridge" in one.attributes)
    assert noted.attributes["fdabridge"].get("format").values.tolist() == [2]
    noted.attributes["fdabridge"].values[0] = numeric(3, "integer")
    with pytest.raises(ValueError, match=r"format 3.*Upgrade"):
        from_tree(tree)


class Foreign(Record):
    mean: object


@pytest.mark.parametrize(
    ("old", "new"),
    [("Projection", "Popen"), ("Projection", "Foreign"), ("FPCA", "read_rds"), ("FPCA", "Grid")],
)
def test_only_our_own_classes_are_built(old, new, tmp_path):
    tree = to_tree(fitted("grid"))
    next(
        one for one in all_vectors(tree) if one.kind == "character" and one.values == [old]
    ).values[0] = new
    fb.write_rds(tmp_path / "a.rds", tree)
    with pytest.raises(ValueError, match=f"has no (class|estimator) '{new}'"):
        fb.read_model(tmp_path / "a.rds")


FRESH_START = """
import sys, fdabridge as fb
print(type(fb.read_rds(sys.argv[1] + "/result.rds").scoring).__name__, "sklearn" in sys.modules)
print(*(type(fb.read_model(sys.argv[1] + "/all.rds", name)).__name__ for name in sys.argv[2:]))
"""


def test_a_new_process_finds_every_class_and_needs_scikit_learn_only_for_models(tmp_path):
    fb.write_rds(tmp_path / "result.rds", fitted("forward"))
    fb.write_rds(tmp_path / "all.rds", {name: fitted(name) for name in ESTIMATORS})
    printed = subprocess.check_output([sys.executable, "-c", FRESH_START, tmp_path, *ESTIMATORS])
    classes = [type(fitted(name)).__name__ for name in ESTIMATORS]
    assert printed.decode().split() == ["SensorFit", "False", *classes]


EDITS = """
suppressMessages(library(fda))
load(commandArgs(TRUE))
flip <- function(x) {
  x$harmonics$coefs[, 1] <- -x$harmonics$coefs[, 1]; x$scores[, 1] <- -x$scores[, 1]; x
}
sort_scores <- function(x) { x$scores <- x$scores[40:1, ]; x$comment <- "sorted"; x }
plot(sparse)
edits <- list(
  rotated = varmx.pca.fd(grid), flipped = flip(grid), sparse_flipped = flip(sparse),
  sparse_rotated = varmx.pca.fd(sparse), sparse_sorted = sort_scores(sparse), part = levels$between
)
sparse_values <- sparse; sparse_values$values[1] <- 9
levels$noise_variance <- 7; smooth$fd$coefs <- 2 * smooth$fd$coefs
sorted <- dated; sorted$Ly <- rev(sorted$Ly)
rescaled <- dated; rescaled$Lt <- lapply(dated$Lt, function(t) t / 365)
dated_fd$basis <- create.bspline.basis(c(0, 1), 7); ranged$rangeval <- c(0, 1)
ranged$params <- 1:3 / 4
two$y$data <- two$y$data[40:1, ]
save(list = setdiff(ls(), c("flip", "sort_scores")), file = commandArgs(TRUE))
saveRDS(edits$flipped, paste0(commandArgs(TRUE), ".rds"))
"""


@pytest.mark.live_r
def test_an_edit_in_r_wins_or_scoring_is_refused(tmp_path, rscript):
    path, days = tmp_path / "work.RData", np.array(["2024-01-01", "2024-03-01"], "M8[D]")
    dated = fb.IrregularData([7, 7, 8], days[[0, 1, 1]], [1, 2, 3])
    objects = {
        name: fitted(name) for name in ("grid", "sparse", "levels", "combined", "regression")
    }
    objects |= {"smooth": RESULTS["smooth"](), "dated": dated}
    objects |= {"ranged": fb.BSpline(days, 7), "two": RESULTS["combined grids"]()}
    objects["dated_fd"] = fb.FunctionalData(np.ones(7), objects["ranged"])
    fb.write_rdata(path, objects)
    rscript("pdf(NULL)" + EDITS, path)
    for name in ("grid", "sparse", "combined", "regression"):
        assert_same(fb.read_model(path, name), objects[name])
    back = fb.read_rdata(path)
    edits, scores = back["edits"], fitted("sparse").transform(VISITS)
    for name in ("rotated", "flipped"):
        assert_close(edits[name].transform(CURVES), edits[name].scores)
        assert not np.allclose(edits[name].scores, fitted("grid").decomposition_.scores)
    for fit, cause in [
        (edits["sparse_flipped"], "harmonics was changed"),
        (edits["sparse_rotated"], "harmonics was changed"),
        (back["sparse_values"], "values was changed"),
        (edits["part"], "taken out"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fit.transform(VISITS)
    assert_close(edits["sparse_sorted"].transform(VISITS), scores)
    assert_close(edits["sparse_sorted"].scores, fitted("sparse").decomposition_.scores[::-1])
    with pytest.raises(ValueError, match=r"harmonics of the fit .* was changed in R"):
        fb.read_model(f"{path}.rds")
    assert back["levels"]["noise_variance"] == 7
    assert_close(back["smooth"].data.coefs, 2 * objects["smooth"].data.coefs)
    assert np.isnan(back["smooth"].lam)
    assert_same(back["sorted"], dated[::-1])
    assert back["rescaled"].clock is back["ranged"].clock is back["dated_fd"].space.clock is None
    assert_close(back["rescaled"].points, dated.points / 365)
    assert_same(back["two"].coefs, objects["two"].coefs)


def test_an_edit_inside_an_imported_result_is_written():
    fields = {"median": CURVES[0], "lmed": 1, "mtrim": CURVES[0], "ltrim": [1], "dep": [0.5, 1]}
    tree = to_tree(fields | {"control": {"trim": 0.1}})
    tree.attributes["class"] = character(["depth"])
    result = from_tree(tree)
    assert identical(to_tree(result), tree)
    result["control"]["trim"] = 0.3
    assert from_tree(to_tree(result))["control"] == {"trim": 0.3}
