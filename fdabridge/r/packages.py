"""R's packages as Python objects, whose functions convert what goes in and comes out.

A model keeps the call that made it, and its methods read that call: fda.usc's ``predict`` looks at
the function's name, ``summary`` prints it, and ``update`` runs it again. So a call is built as a
script would write it, with the function's name and with short references to the arguments. It is
built from values, and never parsed from text.
"""

from functools import cache, cached_property
from keyword import iskeyword
from typing import Any

from fdabridge.r.live import LOCK, from_r, low_level, to_sexp, tree_of
from fdabridge.r.results.base import python_name

_HELPERS = """list(
  attach = function(name) {
    if (!nzchar(system.file(package = name))) return(NULL)
    suppressPackageStartupMessages(library(name, character.only = TRUE))
    asNamespace(name)
  },
  dots = function(name, f) {
    methods <- suppressWarnings(attr(utils::.S3methods(name, envir = globalenv()), "info"))
    kin <- lapply(rownames(methods), function(method) {
      utils::getS3method(name, substring(method, nchar(name) + 2), optional = TRUE)
    })
    home <- topenv(environment(f))
    if (isNamespace(home) && !environmentName(home) %in% c("base", "stats", "utils")) {
      kin <- c(kin, as.list(home))
    }
    as.character(unlist(lapply(Filter(is.function, kin), function(g) names(formals(g)))))
  },
  formals = function(f) as.character(if (!is.null(args(f))) names(formals(args(f)))),
  call = function(name, f, values, keys, symbols) {
    frame <- new.env(parent = globalenv())
    held <- new.env(parent = emptyenv())
    assign(name, f, frame)
    labels <- make.unique(replace(keys, !nzchar(keys), sprintf("arg%d", which(!nzchar(keys)))))
    arguments <- lapply(seq_along(values), function(i) {
      value <- values[[i]]
      if (nzchar(symbols[i]) && !exists(symbols[i], frame, inherits = FALSE)) {
        assign(symbols[i], value, frame)
        return(as.name(symbols[i]))
      }
      short <- is.atomic(value) && is.null(attributes(value)) && length(value) <= 8
      formula <- inherits(value, "formula") && identical(value[[1]], as.name("~"))
      if (is.null(value) || short || formula) return(value)
      assign(labels[i], value, held)
      call("$", held, as.name(labels[i]))
    })
    eval(as.call(c(as.name(name), stats::setNames(arguments, keys))), frame)
  }
)"""


@cache
def _helpers() -> dict[str, Any]:
    low = low_level()
    made = low.evalr(_HELPERS, envir=low.baseenv)
    return dict(zip(made.names, made, strict=True))


def _texts(*texts: str) -> list[str]:
    return low_level().StrSexpVector(texts)


class RFunction:
    """A function of R's. It takes what `write_rds` takes, and returns what `read_rds` would.

    Dots in the names of arguments may be written as underscores, and ``lambda`` as ``lambda_``.

    Parameters
    ----------
    name : str
        Its name in R.
    function : rpy2 object
        The function.
    """

    def __init__(self, name: str, function: Any) -> None:
        self._name, self._function = name, function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        with LOCK:
            low, given = low_level(), (*args, *kwargs.values())
            result = _helpers()["call"](
                _texts(self._name),
                self._function,
                low.ListSexpVector([_argument(value) for value in given]),
                _texts(*[""] * len(args), *map(self._r_name, kwargs)),
                _texts(*(one._name if isinstance(one, RFunction) else "" for one in given)),
            )
            return _returned(f"{self._name}.result", result)

    @cached_property
    def _formals(self) -> list[str]:
        return list(_helpers()["formals"](self._function))

    @cached_property
    def _passed_on(self) -> list[str]:
        """The arguments that ``...`` may reach: those of the methods, and of the same package."""
        return list(_helpers()["dots"](_texts(self._name), self._function))

    def _r_name(self, key: str) -> str:
        """An argument under a wrong name would fall into ``...``, and be silently ignored."""
        if key in self._formals or "_" not in key:
            return key
        if key.endswith("_") and iskeyword(key[:-1]):
            return key[:-1]
        found = _matching(key, self._formals)
        return found or ("..." in self._formals and _matching(key, self._passed_on)) or key

    def __repr__(self) -> str:
        with LOCK:
            return f"<R function {self._name}({', '.join(self._formals)})>"


def _matching(key: str, names: list[str]) -> str | None:
    return key if key in names else next((n for n in names if python_name(n) == key), None)


def _argument(value: object) -> Any:
    value = value._function if isinstance(value, RFunction) else value
    return value if isinstance(value, low_level().Sexp) else to_sexp(_with_trees(value))


def _with_trees(value: Any) -> Any:
    """Let a plain list or dict hold R's functions and rpy2's objects."""
    if type(value) is dict:
        return {key: _with_trees(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [_with_trees(item) for item in value]
    return tree_of(_argument(value)) if isinstance(value, RFunction | low_level().Sexp) else value


def _returned(name: str, value: object) -> Any:
    return RFunction(name, value) if isinstance(value, low_level().SexpClosure) else from_r(value)


class RPackage:
    """An attached R package: what `importr` returns.

    Parameters
    ----------
    name : str
        Its name.
    namespace : rpy2 object
        Its environment.
    """

    def __init__(self, name: str, namespace: Any) -> None:
        self._name, self._namespace = name, namespace
        self._names = sorted(namespace.keys())

    def __getitem__(self, name: str) -> Any:
        with LOCK:
            low = low_level()
            if not (name and low.baseenv["exists"](_texts(name), self._namespace)[0]):
                raise KeyError(name)
            return _returned(name, low.baseenv["get"](_texts(name), self._namespace))

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            for found in (_matching(name, self._names), name, name.rstrip("_").replace("_", ".")):
                try:
                    value = self[found or ""]
                except KeyError:
                    continue
                if isinstance(value, RFunction):
                    vars(self)[name] = value
                return value
        raise AttributeError(f"The R package {vars(self).get('_name')} has no {name!r}.")

    def __dir__(self) -> list[str]:
        return [python_name(name) for name in self._names if python_name(name).isidentifier()]

    def __repr__(self) -> str:
        return f"<R package {self._name}>"


def importr(name: str) -> RPackage:
    """Attach an R package, and return its functions and data for use from Python.

    The functions take curves, fits, NumPy arrays, pandas objects, lists and dicts, and return
    Python objects, by the same mapping as files. A model that one returns can be passed to the
    next. This needs R and rpy2.

    Parameters
    ----------
    name : str
        The package's name.

    Returns
    -------
    RPackage
        ``package.pda_fd`` or ``package["pda.fd"]`` is R's ``pda.fd``. It also finds whatever R
        finds after ``library(name)``, such as ``predict`` and ``summary``.
    """
    with LOCK:
        namespace = _helpers()["attach"](_texts(name))
        if not isinstance(namespace, low_level().SexpEnvironment):
            raise ImportError(
                f'The R package {name} is not installed. In R, run install.packages("{name}").'
            )
        return RPackage(name, namespace)
