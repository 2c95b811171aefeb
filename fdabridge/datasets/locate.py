"""Where the data files of R's fda.usc are found. They are not ours to ship."""

import os
import shutil
import subprocess
from pathlib import Path

Folder = str | os.PathLike[str] | None

FOLDER_VARIABLE = "FDABRIDGE_DATA"
# fda.usc 2.2.0, in the mirror of CRAN on GitHub.
BASE_URL = (
    "https://raw.githubusercontent.com/cran/fda.usc/6e39e779d3e58594060a2f4783fa07e1b187d157/data/"
)
SHA256 = {
    "aemet.rda": "afcc263ced6142c6732acd3cd6ea1bc192215bf991af3dbd333f473f70252887",
    "phoneme.rda": "d06d63303c8aa086ed70c7982df7a156719dd3432ebc23742a474e9a485d23bd",
    "tecator.rda": "a63e64b53a735cc91fd03d29bb826eb1a81dee64b06ecaff691c0d306dc325c9",
}


def locate(file: str, folder: Folder = None) -> Path:
    """Find a file in the folder that the user names, else in fda.usc, else by downloading it."""
    folder = os.environ.get(FOLDER_VARIABLE) or None if folder is None else folder
    if folder is None:
        return _installed(file) or _download(file)
    # Whoever names a folder wants that copy, or wants no network: never look further.
    path = Path(folder).expanduser() / file
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no {file} in the folder {folder}. Copy it there from the data folder of "
            f"R's fda.usc, or name no folder (and unset {FOLDER_VARIABLE}) to have it fetched."
        )
    return path


def _installed(file: str) -> Path | None:
    """Ask R, which alone knows all its libraries, for the file in an installed fda.usc."""
    rscript = shutil.which("Rscript")
    if rscript is None:
        return None
    # A user's profile may add libraries, and may print: the path is the last line.
    code = f'cat("\\n", enc2utf8(system.file("data", "{file}", package = "fda.usc")), sep = "")'
    answer = subprocess.run([rscript, "-"], input=code.encode(), capture_output=True, check=False)
    path = Path(os.fsdecode(answer.stdout.rpartition(b"\n")[2]))
    return path if path.is_file() else None


def _download(file: str) -> Path:
    """Fetch the file into the user's cache, unless a copy with the right checksum is there."""
    remedy = f"put {file} from R's fda.usc in a folder, and pass that or set {FOLDER_VARIABLE}"
    try:
        import pooch
    except ImportError as error:
        raise ImportError(
            f"Downloading {file} needs pooch: pip install 'fdabridge[data]', or {remedy}."
        ) from error
    url = BASE_URL + file
    try:
        return Path(pooch.retrieve(url, SHA256[file], file, pooch.os_cache("fdabridge")))
    except OSError as error:
        raise OSError(f"Could not download {url} ({error}). Try again, or {remedy}.") from error
