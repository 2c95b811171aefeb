import pickle
from pathlib import Path

import numpy as np
import pytest

import fdabridge as fb


def test_a_selection_has_its_own_labels_and_stays_immutable():
    curves = fb.FunctionalData(np.eye(3), [0, 1, 2], ["a", "b", "c"])
    assert curves["c"].coefs.tolist() == [[0, 0, 1]]
    chosen = curves[[2, 0]]
    assert chosen["c"].coefs.tolist() == [[0, 0, 1]]
    assert not chosen.coefs.flags.writeable
    with pytest.raises(AttributeError, match="with_coefs"):
        chosen.coefs = np.eye(3)
    with pytest.raises(TypeError, match="with_coefs"):
        chosen[0] = curves[1]


def test_a_pickle_of_the_first_release_names_its_reader():
    stored = Path(__file__).parents[1] / "released" / "fit_sparse.pkl"
    with pytest.raises(pickle.UnpicklingError, match="read_model"):
        pickle.loads(stored.read_bytes())
