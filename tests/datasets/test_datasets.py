import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pooch
import pytest

import fdabridge as fb
from fdabridge.datasets import locate


@pytest.mark.live_r
def test_the_bundled_data_are_fdas():
    with fb.r.session() as r:
        fb.r.importr("fda")
        theirs = fb.r.from_r(
            r("list(cbind(growth$hgtm, growth$hgtf), CanadianWeather$dailyAv, gait)")
        )
    weather = fb.datasets.load_canadian_weather()
    daily = np.dstack([weather.temperature, weather.precipitation, weather.log_precipitation])
    ours = fb.datasets.load_growth().height.coefs, daily, fb.datasets.load_gait().angles.coefs
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found.swapaxes(0, 1), expected, rtol=1e-13)


def test_the_data_of_fda_usc(shared_file, monkeypatch):
    folder = shared_file("aemet.rda").parent
    for name, digest in locate.SHA256.items():
        assert hashlib.sha256(shared_file(name).read_bytes()).hexdigest() == digest
    assert fb.datasets.load_aemet(folder).coordinates.shape == (73, 2)
    monkeypatch.setenv("FDABRIDGE_DATA", str(folder))
    assert (
        np.unique(fb.datasets.load_phoneme().phoneme, return_counts=True)[1].tolist() == [100] * 5
    )
    assert fb.datasets.load_tecator().absorbance.shape == (215, 100)


def test_a_download_happens_once_and_is_checked(tmp_path, monkeypatch):
    served = tmp_path / "served"
    served.mkdir()
    for name in ("aemet.rda", "tecator.rda"):
        (served / name).write_bytes(b"made up")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.delenv("FDABRIDGE_DATA", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setattr(locate, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setitem(locate.SHA256, "aemet.rda", hashlib.sha256(b"made up").hexdigest())
    try:
        first = locate.locate("aemet.rda")
        with pytest.raises(ValueError, match="SHA256"):
            locate.locate("tecator.rda")
    finally:
        server.shutdown()
        server.server_close()
    assert locate.locate("aemet.rda").read_bytes() == first.read_bytes() == b"made up"


def test_a_named_folder_is_the_only_place_looked_in(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no aemet\.rda"):
        fb.datasets.load_aemet(tmp_path)
