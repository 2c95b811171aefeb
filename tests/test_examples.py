"""The examples, and the Python code in the README and the docs, run as a user would run them."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
# A comment before a block, such as <!-- needs: R -->, says that only some machines can run it.
BLOCK = re.compile(r"(?:<!-- needs: (\w+) -->\n)?```python\n(.*?)```", re.DOTALL)
PAGES = [
    pytest.param(
        page, with_r, id=page.name + " with R" * with_r, marks=[pytest.mark.live_r] * with_r
    )
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for with_r in sorted({bool(need) for need, _ in BLOCK.findall(page.read_text("utf-8"))})
]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def run(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")


def test_growth():
    assert run("growth")["accuracy"] > 0.9
    assert Path("growth.png").exists()


def test_visits():
    assert run("visits")["errors"].std() < 4


@pytest.mark.parametrize("name", ["aemet", "phonemes"])
def test_case_studies_on_fda_uscs_data(name, shared_file, monkeypatch):
    monkeypatch.setenv("FDABRIDGE_DATA", str(shared_file("aemet.rda").parent))
    run(name)
    assert Path(f"{name}.png").exists()


@pytest.mark.filterwarnings("ignore")
def test_eeg():
    for module in ("mne", "nilearn"):
        pytest.importorskip(module)
    found = run("eeg")
    assert found["pca"].zero_mean_
    assert abs(found["pca"].components_.inner(found["patterns"])).max(axis=0).min() > 0.6


@pytest.mark.live_r
def test_the_ported_session_gives_what_its_r_comments_give(rscript):
    run("weather_from_r")
    source = (ROOT / "examples" / "weather_from_r.py").read_text()
    session = "\n".join(re.findall(r"^# (\w+ <- .*)", source, re.MULTILINE))
    check = """theirs <- rotated; load("weather.RData"); pdf(NULL); plot(rotated)
    cat(max(abs(rotated$harmonics$coefs - theirs$harmonics$coefs)))"""
    assert float(rscript(f"library(fda)\n{session}\n{check}").split()[-1]) < 1e-3


@pytest.mark.parametrize(("page", "with_r"), PAGES)
def test_the_code_in_the_docs_runs(page, with_r):
    scope = {}
    for need, code in BLOCK.findall(page.read_text("utf-8")):
        if with_r or not need:
            exec(compile(code, page.name, "exec"), scope)
    assert "fb" in scope


def test_the_docs_build_without_warnings(tmp_path):
    command = [sys.executable, "-m", "sphinx", "-W", "-q", ROOT / "docs", tmp_path / "html"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.filterwarnings("ignore::DeprecationWarning:jupyter", "ignore::ResourceWarning")
def test_the_notebook_runs_in_a_kernel(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=120).execute()
    search, fit, modes, *_ = (cell.outputs[-1].data for cell in notebook.cells[1:])
    assert "REML" in search["text/plain"]
    assert len(search["text/plain"]) < 120
    assert re.search(r"<table.*PC3", fit["text/html"], re.DOTALL)
    assert "image/png" in modes
