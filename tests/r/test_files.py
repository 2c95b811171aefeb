import gzip
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

import fdabridge as fb
from fdabridge.r.files import read_tree

SAMPLE = {
    "curves": fb.FunctionalData(np.arange(10.0).reshape(2, 5), fb.BSpline((0, 1), 5), ["a", "é"]),
    "table": pd.DataFrame({"f": pd.Categorical(["x", None]), "n": [1, 2], "t": ["u", None]}),
    "nested": {"numbers": [1.5, None, np.nan], "flag": True, "empty": None},
}

PLAIN_VALUES = r"""
latin <- iconv("caf\u00e9", "UTF-8", "latin1")
values <- list(
  down = 10:1, texts = as.character(6:1), wide = 3e9:(3e9 + 2), sorted = sort(c(3, 1, 2)),
  deferred = as.character(c(1e5, 123456, 0.1 + 0.2, 1 / 3, 1e-4, 1e15, NA, NaN, -Inf, 1234.5)),
  missing = c(1, NA, NaN, Inf, 0.1), whole = c(1L, NA), flags = c(TRUE, NA), complex = c(1i, NA),
  text = c("\u6771\u4eac", latin, NA, "NA", "", "a b\n\"\\?'"), raw = as.raw(c(0, 255)),
  named = c(a = 1, b = 2), matrix = matrix(c(1:5, NA), 2, dimnames = list(c("a", "b"), NULL)),
  cube = array(1:8 / 2, c(2, 2, 2), list(x = c("a", "b"), y = NULL, z = c("c", "d"))),
  factor = factor(c("b", NA, "a"), c("b", "a", "unused"), ordered = TRUE),
  date = as.Date(c("2024-02-29", NA)), span = as.difftime(c(1.5, 2), units = "hours"),
  time = as.POSIXct("2024-07-01 12:00:00", tz = "Europe/Madrid"), series = ts(1:5, 2000),
  frame = data.frame(x = 1:2, d = as.Date("2020-01-01") + 0:1, row.names = c("p", "q")),
  half_named = list(a = 1, 2, a = NULL), numbers = list(1, 2), nothing = character(),
  counts = table(c(1, 1, 2)), iris = iris[c(5, 3), ]
)
"""


@pytest.mark.parametrize("compress", [None, "gzip", "bzip2", "xz", "zstd"])
def test_what_we_write_we_read(tmp_path, compress):
    fb.write_rdata(tmp_path / "a.RData", SAMPLE, compress=compress)
    back = fb.read_rdata(tmp_path / "a.RData")
    assert np.array_equal(back["curves"].coefs, SAMPLE["curves"].coefs)
    assert back["table"].isna().sum().tolist() == [1, 0, 1]
    assert fb.r.is_na(back["nested"]["numbers"]).tolist() == [False, True, False]
    assert back["nested"]["flag"] is True


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("version", [2, 3])
def test_another_reader_agrees(tmp_path, version):
    fb.write_rds(tmp_path / "a.rds", {"m": np.arange(6.0).reshape(2, 3), "t": "é"}, version=version)
    other = rdata.read_rds(tmp_path / "a.rds")
    assert (other["m"].tolist(), other["t"][0]) == ([[0, 1, 2], [3, 4, 5]], "é")


@pytest.mark.live_r
def test_every_format_that_r_writes(tmp_path, rscript):
    rscript(
        PLAIN_VALUES
        + """
        setwd(commandArgs(TRUE))
        for (version in 2:3) for (ascii in c(FALSE, TRUE))
          save(values, file = paste0(version, ascii, ".RData"), version = version, ascii = ascii)
        for (kind in c("gzip", "bzip2", "xz", "zstd"))
          save(values, file = paste0(kind, ".RData"), compress = kind)
        """,
        tmp_path,
    )
    for path in sorted(tmp_path.glob("*.RData")):
        found = fb.read_rdata(path)["values"]
        assert found["down"].tolist() == list(range(10, 0, -1))
        assert found["texts"].tolist() == list("654321")
        assert found["text"].tolist() == ["東京", "café", None, "NA", "", "a b\n\"\\?'"]
        assert fb.r.is_na(found["missing"]).tolist() == [False, True, False, False, False]
        assert found["whole"].tolist() == [1, None]
        assert found["time"][0] == pd.Timestamp("2024-07-01 10:00", tz="UTC")
        assert list(found["factor"].categories) == ["b", "a", "unused"]
        assert list(found["frame"].index) == ["p", "q"]
        assert fb.r.attributes(found["cube"])["dimnames"]["z"].tolist() == ["c", "d"]
        fb.write_rds(path.with_suffix(".rds"), found)
    check = """
        for (file in Sys.glob(file.path(commandArgs(TRUE), "*.rds")))
          stopifnot(identical(readRDS(file), values))
        cat("same")
    """
    assert rscript(PLAIN_VALUES + check, tmp_path) == "same"


@pytest.mark.live_r
def test_a_real_workspace_opens_whole_and_goes_back(tmp_path, rscript):
    path = tmp_path / "work.RData"
    rscript(
        """
        suppressMessages(library(fda))
        curves <- fd(diag(5), create.bspline.basis(c(0, 1), 5))
        twice <- compiler::cmpfun(function(x, y = c(1, 2)) { g <- function(z) z * 2; g(x) })
        place <- new.env(); place$self <- place; place$n <- 3
        model <- glm(dist ~ speed, data = cars); primitive <- sum; library_function <- pca.fd
        Box <- setClass("Box", representation(x = "numeric")); box <- Box(x = 1)
        long <- Reduce(function(a, b) call("+", a, b), 1:3000); calls <- expression(a + b)
        deep <- Reduce(function(a, b) list(a), 1:2000)
        delayedAssign("trap", stop("evaluated"))
        for (i in 1:3000) assign(paste0("v", i), i)
        save(list = ls(), file = commandArgs(TRUE), eval.promises = FALSE)
        """,
        path,
    )
    found = fb.read_rdata(path)
    assert (len(found["curves"]), found["v3000"]) == (5, 3000)
    labels = [found[name].kind for name in ("twice", "place", "box", "trap", "calls")]
    assert labels == ["closure", "environment", "S4", "promise", "expression"]
    fb.write_rdata(path, found)
    check = "load(commandArgs(TRUE)); cat(twice(2), place$self$n, box@x, eval(long), class(model))"
    assert rscript(check, path) == "4 3 1 4501500 glm lm"
    with pytest.raises(ValueError, match="max_depth"):
        fb.read_rdata(path, limits=fb.r.Limits(max_depth=500))


@pytest.mark.live_r
@pytest.mark.filterwarnings("ignore:An R .* stays a plain list")
def test_the_data_files_of_installed_packages_against_load(tmp_path, rscript, shared_folder):
    listing = rscript(
        """
        folders <- c(Sys.glob(file.path(.libPaths(), "*", "data")), commandArgs(TRUE)[1])
        writeLines(list.files(folders, "[.](rda|RData)$", full.names = TRUE, ignore.case = TRUE))
        # Most packages keep their data in a database, which R saves as a file here.
        for (index in Sys.glob(file.path(folders, "Rdata.rdx"))) {
          lazyLoad(sub("[.]rdx$", "", index), place <- new.env())
          file <- file.path(commandArgs(TRUE)[2], basename(dirname(dirname(index))))
          save(list = ls(place), envir = place, file = file, compress = FALSE)
        }
        """,
        shared_folder,
        tmp_path,
    )
    paths = [*map(Path, listing.splitlines()), *tmp_path.iterdir()]
    for number, path in enumerate(paths):
        fb.write_rdata(tmp_path / f"{number + 1}.back", fb.read_rdata(path), compress=None)
    check = """
        files <- commandArgs(TRUE)[-1]
        read <- function(file) mget(load(file, place <- new.env()), place)
        # Two copies of an environment are equal, but never identical.
        same <- function(a, b) identical(a, b) || isTRUE(all.equal(a, b, tolerance = 0))
        for (i in seq_along(files)) {
          ours <- read(file.path(commandArgs(TRUE)[1], paste0(i, ".back")))
          theirs <- read(files[i])
          for (name in names(theirs))
            if (!same(ours[[name]], theirs[[name]])) cat(name, "")
        }
    """
    assert rscript(check, tmp_path, *paths) == ""


@pytest.mark.parametrize("compress", [None, "gzip", "bzip2", "xz", "zstd"])
def test_a_truncated_file_is_never_a_short_result(tmp_path, compress):
    path = tmp_path / "a.rds"
    fb.write_rds(path, SAMPLE, compress=compress)
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 13), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(fb.r.RFileError, match=r"a\.rds"):
            fb.read_rds(path)


@pytest.mark.filterwarnings("ignore")
def test_mutated_files_give_a_value_or_a_clear_error(tmp_path):
    path, rng = tmp_path / "a.rds", np.random.default_rng(0)
    raw = SAMPLE["curves"].to([0, 0.3, 0.5, 1])
    fit = fb.fpca(raw)
    fb.write_rds(path, [SAMPLE, fit, fb.r.as_fdata_comp(fit, raw)], compress=None)
    whole, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    for _ in range(600):
        mutant = whole.copy()
        mutant[rng.integers(len(whole), size=rng.integers(1, 3))] = rng.choice(
            [0, 1, 2, 13, 127, 255]
        )
        path.write_bytes(mutant.tobytes())
        try:
            fb.read_rds(path, limits=fb.r.Limits(max_bytes=10**7))
        except ValueError:
            refused += 1
    assert 0 < refused < 600


def test_limits_and_wrong_files(tmp_path):
    path = tmp_path / "a.rds"
    path.write_bytes(gzip.compress(b"X\n" + struct.pack(">7i", 2, 0, 0, 14, -1, 2**10, 0)))
    with pytest.raises(ValueError, match="max_bytes"):
        fb.read_rds(path)
    path.write_text("day,value\n1,2\n")
    with pytest.raises(ValueError, match="not R data"):
        fb.read_rds(path)
    fb.write_rdata(path, {"a": 1})
    with pytest.raises(ValueError, match="read_rdata"):
        fb.read_rds(path)


@pytest.mark.parametrize("bad", [object(), "nul\0", 2**60])
def test_a_failed_write_leaves_the_old_file(tmp_path, bad):
    path = tmp_path / "a.rds"
    fb.write_rds(path, "old")
    with pytest.raises(ValueError, match="R"):
        fb.write_rds(path, {"good": np.ones(10**5), "bad": bad})
    assert (read_tree(path)[0].values, list(tmp_path.iterdir())) == (["old"], [path])


def test_an_edited_matrix_keeps_its_edit_and_stays_a_matrix(tmp_path):
    matrix = pd.DataFrame([[1.0, 2.0], [3.0, 4.0]], ["a", "b"], ["x", "y"])
    matrix.attrs["r_matrix"] = True
    fb.write_rds(tmp_path / "a.rds", matrix)
    back = fb.read_rds(tmp_path / "a.rds")
    back.loc["a", "y"] = 9
    fb.write_rds(tmp_path / "a.rds", back)
    assert read_tree(tmp_path / "a.rds")[0].array().tolist() == [[1, 9], [3, 4]]
