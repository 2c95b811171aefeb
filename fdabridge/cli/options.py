"""The commands and their options. This module imports nothing heavy, so help is instant."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from fdabridge import __version__

LAYOUTS = ("rows", "columns", "long")
MOST_POINTS = 10**7


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fdabridge: error: {message} (see {self.prog} --help)\n")


def number_or_word(text: str) -> Any:
    """Read 3, 0.95, 1e-2,1e-1 or a word such as gcv."""
    if "," in text:
        return [float(part) for part in text.split(",")]
    return text.lower() if text.isalpha() else int(text) if text.isdigit() else float(text)


def points(text: str) -> list[float]:
    """Read 1,2,5 or start:end:count."""
    if ":" not in text:
        return [float(part) for part in text.split(",")]
    start, end, count = map(float, text.split(":"))
    if not 1 <= count <= MOST_POINTS:
        raise argparse.ArgumentTypeError(f"the count must be from 1 to {MOST_POINTS:,}")
    return [start + (end - start) * step / max(count - 1, 1) for step in range(int(count))]


def _reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="an .rds, .RData, .rda or CSV file")
    parser.add_argument("--name", help="the object in an R file, such as heights or 'aemet$temp'")
    add = parser.add_argument_group("tables, where the file does not make it clear").add_argument
    add("--layout", choices=LAYOUTS, help="a curve in each row or column, or one value a row")
    add("--id", action="append", help="the column that names the curves")
    add("--time", action="append", help="the column of points")
    add("--value", action="append", help="the column of values; repeat it for several variables")
    add("--ignore", action="append", help="a column to leave out; it may be repeated")
    add("--points", type=points, help="the points, as 1,2,5 or START:END:COUNT")
    add("--date-format", help="such as %%d/%%m/%%Y")
    add("--sep", type=lambda text: text.replace("\\t", "\t"), help="the separator")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark")
    add("--encoding", default="utf-8-sig", help="UTF-8 by default")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is a header")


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
    add("--smooth", type=number_or_word, metavar="LAMBDA", help="for smoothing (default: gcv)")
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

    inspect = command("inspect", "list what is in an R file", "analysis.RData")
    inspect.add_argument("file", type=Path, help="an .rds, .RData or .rda file")
    inspect.add_argument("--depth", type=int, default=2, help="how far to open lists (default: 2)")

    convert = command(
        "convert",
        "convert between .rds, .RData and CSV",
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
        "find principal components, and write scores, components, a figure and an R object",
        "heights.csv -k 3",
        "weather.rds --basis fourier --n-basis 65 --penalty harmonic --lam loo -o results",
        "visits.csv --id patient --time week --value weight",
    )
    _reading(fpca)
    _model(fpca, None)
    fpca.add_argument(
        "--sparse",
        action="store_true",
        help="few points a curve; automatic for a long table of irregular visits",
    )
    fpca.add_argument("--varimax", action="store_true", help="rotate the components")
    fpca.add_argument(
        "-o", "--out", type=Path, help="the folder for the results (default: FILE-fpca)"
    )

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
