"""Every public callable has a docstring that numpydoc accepts."""

import inspect

import pytest
from numpydoc.docscrape import get_doc_object
from numpydoc.validate import validate

import fdabridge as fb

PACKAGES = [fb, fb.compat, fb.datasets, fb.interop, fb.plot, fb.r]
# The summary starts on the first line, and the other sections are there only when they help.
OPTIONAL = {"GL01", "ES01", "SA01", "EX01"}


def public(package):
    # rpy2's converter exists only where R does, and is rpy2's own object.
    names = [name for name in package.__all__ if name != "converter"]
    return [obj for name in names if callable(obj := getattr(package, name))]


def is_for_users(method):
    return ":meta private:" not in (method.__doc__ or "")


def methods(cls):
    """Yield each public method where it is documented, which may be in a base class."""
    for name in dir(cls):
        defined = [
            inspect.unwrap(getattr(base, name)) for base in cls.__mro__ if name in vars(base)
        ]
        if defined and not name.startswith("_") and inspect.isroutine(defined[0]):
            method = next((one for one in defined if one.__doc__), defined[0])
            if (getattr(method, "__module__", None) or "").startswith("fdabridge") and is_for_users(
                method
            ):
                yield method


def problems(obj):
    found = validate(get_doc_object(obj))["errors"]
    return [f"{obj.__qualname__}: {text}" for code, text in found if code not in OPTIONAL]


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_docstrings_are_complete(package):
    objects = public(package)
    objects += [method for obj in objects if inspect.isclass(obj) for method in methods(obj)]
    assert sorted({line for obj in objects for line in problems(obj)}) == []


def test_top_level_names_have_examples():
    assert [obj.__name__ for obj in public(fb) if not get_doc_object(obj)["Examples"]] == []
