"""The commands and their options. This module imports nothing heavy, so help is instant."""

import argparse
import re
from pathlib import Path
from typing import Any, NoReturn

from fdabridge import __version__

LAYOUTS = ("rows", "columns", "long")
MOST_POINTS = 10**7
#: The options that go to `from_pandas`, and those that only `read_csv` takes.
TABLE_OPTIONS = (
    *("layout", "id", "time", "value", "variable", "points", "ignore", "skip"),
    *("date_format", "start"),
)
TEXT_OPTIONS = ("sep", "decimal", "encoding", "header")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fdabridge: error: {message} (see {self.prog} --help)\n")


def number_or_word(text: str) -> Any:
    """Read 3, 0.95, 1e-2,1e-1 or a word such as reml."""
    if "," in text:
        return [number_or_word(part) for part in text.split(",")]
    return text.lower() if text.isalpha() else int(text) if text.isdigit() else float(text)


def points(text: str) -> list[float]:
    """Read 1,2,5 or start:end:count."""
    if ":" not in text:
        return [float(part) for part in text.split(",")]
    start, end, count = map(float, text.split(":"))
    if not 1 <= count <= MOST_POINTS:
        raise ValueError(f"The count of points must be from 1 to {MOST_POINTS:,}.")
    return [start + (end - start) * step / max(count - 1, 1) for step in range(int(count))]


def point_list(text: str) -> list[float] | None:
    """Return the points that a text spells, or None if it is a path in an R file."""
    return points(text) if re.fullmatch(r"[-+.\d][-+.\deE, ]*(:[-+.\deE]+:\d+)?", text) else None


def _reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="an .rds, .RData, CSV, Excel or Parquet file")
    parser.add_argument(
        "--name",
        action="append",
        help="a path in an R file, such as 'gasoline$NIR', or a sheet; repeat it for several "
        "variables",
    )
    add = parser.add_argument_group("tables, where the file does not make it clear").add_argument
    add("--layout", choices=LAYOUTS, help="a curve in each row or column, or one value a row")
    add("--id", action="append", help="the column that names the curves")
    add("--time", action="append", help="the column of points")
    add("--value", action="append", help="the column of values; repeat it for several variables")
    add("--variable", help="the column that names each row's variable")
    add("--ignore", action="append", help="a column to leave out; it may be repeated")
    add("--skip", action="append", help="a line or row to leave out; it may be repeated")
    add("--points", help="as 1,2,5 or START:END:COUNT, or a path in the R file")
    add("--date-format", help="such as %%d/%%m/%%Y")
    add("--start", help="the time of day, hour or month at which the curves begin")
    add("--sep", type=lambda text: text.replace("\\t", "\t"), help="the separator")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark")
    add("--encoding", default="utf-8-sig", help="UTF-8 by default")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is a header")


def _levels_and_results(parser: argparse.ArgumentParser, folder: str) -> None:
    parser.add_argument(
        "--drop-infinite", action="store_true", help="take infinite values, such as log(0), as gaps"
    )
    add = parser.add_argument_group("several curves a subject").add_argument
    add("--groups", help="the column, or path in the R file, of each curve's subject")
    add("--visits", help="that of each curve's visit, if each visit has its own mean")
    add = parser.add_argument_group("results").add_argument
    add("--at", type=points, help="write curves at 1,2,5 or START:END:COUNT")
    add("-o", "--out", type=Path, help=f"the folder for them (default: FILE-{folder})")


def _model(parser: argparse.ArgumentParser, components: int | None) -> None:
    add = parser.add_argument_group("model").add_argument
    add(
        "-k",
        "--components",
        type=number_or_word,
        default=components,
        metavar="K",
        help="a count, or a share such as 0.95",
    )
    add("--basis", choices=["bspline", "fourier"], help="smooth into this basis first")
    add("--n-basis", type=int, metavar="N", help="how many basis functions")
    add("--order", type=int, default=4, help="of the B-splines (default: 4, cubic)")
    add("--period", type=float, help="of the Fourier basis (default: the range of the points)")
    add(
        "--smooth",
        type=number_or_word,
        metavar="LAMBDA",
        help="for smoothing: a number, reml (default) or gcv",
    )
    add(
        "--lam",
        type=number_or_word,
        default=0,
        metavar="LAMBDA",
        help="for the components: a number, a list, or loo",
    )
    add(
        "--penalty",
        type=number_or_word,
        default=2,
        help="a derivative's order (default: 2), or harmonic",
    )
    add("--no-centering", action="store_true", help="leave the mean in")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of all commands."""
    parser = _Parser(
        prog="fdabridge", description="Functional PCA, and a bridge to R's fda and fda.usc."
    )
    parser.add_argument("--version", action="version", version=f"fdabridge {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, about: str, *examples: str) -> argparse.ArgumentParser:
        epilog = "examples:" + "".join(f"\n  fdabridge {name} {example}" for example in examples)
        raw = argparse.RawDescriptionHelpFormatter
        return commands.add_parser(
            name, help=about, description=about, epilog=epilog, formatter_class=raw
        )

    inspect = command(
        "inspect",
        "say what is in a file, and print the commands that analyse it",
        "analysis.RData",
        "visits.csv",
    )
    _reading(inspect)
    inspect.add_argument("--all", action="store_true", help="show every element, also of fits")
    inspect.add_argument("--depth", type=int, default=2, help="how far to open lists (default: 2)")

    convert = command(
        "convert",
        "convert R files and tables to .rds, .RData or CSV",
        "analysis.RData heights.csv --name heights",
        "curves.rds curves.csv --to long --at 0:365:366",
        "visits.csv visits.rds --id patient --time week --value weight",
    )
    _reading(convert)
    convert.add_argument("output", type=Path, help="its ending chooses the format")
    convert.add_argument("--to", choices=LAYOUTS, help="the layout of a CSV output (default: rows)")
    convert.add_argument(
        "--at", type=points, help="evaluate the curves at 1,2,5 or START:END:COUNT"
    )

    fpca = command(
        "fpca",
        "find principal components, and write them with scores, a figure and the fit",
        "heights.csv -k 3",
        "weather.rds --basis fourier --n-basis 65 --penalty harmonic --lam loo -o results",
        "visits.csv --id patient --time week --value weight --value height",
        "DTI.RData --name 'DTI$cca' --groups 'DTI$ID'",
        "velocities.csv --register",
    )
    _reading(fpca)
    _model(fpca, None)
    fpca.add_argument(
        "--sparse",
        action="store_true",
        help="few or noisy points; automatic for irregular visits and for gaps",
    )
    fpca.add_argument("--varimax", action="store_true", help="rotate the components")
    fpca.add_argument(
        "--scale",
        action=argparse.BooleanOptionalAction,
        help="give each variable unit variance (default: if they were combined)",
    )
    fpca.add_argument(
        "--register",
        nargs="?",
        const="auto",
        choices=["auto", "elastic", "continuous", "shift"],
        help="align the curves first",
    )
    _levels_and_results(fpca, "fpca")

    apply = command(
        "apply",
        "score new curves or subjects on a stored fit, and write their fitted curves",
        "heights-fpca/fpca.rds new-heights.csv -o results",
        "analysis.RData new-visits.csv --fit-name fit",
    )
    apply.add_argument("fit", type=Path, help="an R file with a fit, made here or in R")
    _reading(apply)
    apply.add_argument("--fit-name", metavar="NAME", help="the fit's path, if there are several")
    apply.add_argument(
        "--smooth",
        type=number_or_word,
        metavar="LAMBDA",
        help="smooth values into the basis of a fit from R: a number, reml or gcv",
    )
    _levels_and_results(apply, "scores")

    crosscheck = command(
        "crosscheck",
        "run FPCA here and in R, and compare; the status is 1 if they disagree",
        "curves.rds -k 3",
        "heights.csv --basis bspline --n-basis 12 --json",
    )
    _reading(crosscheck)
    _model(crosscheck, 3)
    crosscheck.add_argument("--tolerance", type=float, default=1e-8, help="default: 1e-8")
    crosscheck.add_argument("--json", action="store_true", help="print the report as JSON")

    demo = command(
        "demo", "analyse Canadian weather, and compare with R's recorded result", "-o demo"
    )
    demo.add_argument(
        "-o", "--out", type=Path, default=Path("fdabridge-demo"), help="the folder for the results"
    )
    return parser
