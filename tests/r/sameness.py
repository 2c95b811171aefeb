"""A deep comparison that looks at every attribute, and shares no code with the storage."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse


def _state(obj):
    cached = {
        name for name in vars(obj) if isinstance(getattr(type(obj), name, 0), cached_property)
    }
    return {name: value for name, value in vars(obj).items() if name not in {"_sealed", *cached}}


def assert_same(found, expected, where="object"):
    assert isinstance(found, type(expected)), (where, type(found), type(expected))
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected)
    elif isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(found, expected)
    elif sparse.issparse(expected):
        assert_same(found.toarray(), expected.toarray(), where)
    elif isinstance(expected, np.ndarray):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype), where
        if expected.dtype == object or np.ma.isMaskedArray(expected):
            assert_same(found.tolist(), expected.tolist(), where)
        else:
            np.testing.assert_array_equal(found, expected, err_msg=where)
    elif isinstance(expected, Mapping):
        assert set(found) == set(expected), where
        for key, value in expected.items():
            assert_same(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list | tuple):
        for number, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{where}[{number}]")
    elif type(expected).__module__.startswith("fdabridge"):
        ours, theirs = _state(found), _state(expected)
        assert_same({name: ours[name] for name in theirs}, theirs, where)
    else:
        assert repr(found) == repr(expected), where
