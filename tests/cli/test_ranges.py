import shlex

import pandas as pd

from fdabridge.cli import main


def test_the_command_that_is_offered_for_age_groups_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("land,X0.4,X5.9,X10.14\nPeru,1,2,4\nChad,3,5,4\n")
    assert main(["convert", "a.csv", "b.csv", "--to", "long"]) == 2
    offered = capsys.readouterr().err.splitlines()[1]
    assert main(shlex.split(offered, comments=True)[1:]) == 0
    assert pd.read_csv("b.csv").iloc[:, 1].unique().tolist() == [2, 7, 12]
