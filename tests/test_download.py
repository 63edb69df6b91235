import hashlib

import pytest

from mlregret.core.errors import InputError, Unavailable
from mlregret.data.download import Source, fetch
from mlregret.experiment.config import load_config, mirrors

CONTENT = b"the right bytes"


@pytest.fixture
def get(tmp_path, server):
    def get(name="a.arff", urls=("/first",), mirrors=()):
        checksum = hashlib.sha256(CONTENT).hexdigest()
        source = Source(tmp_path / "raw" / name, checksum, tuple(server.url + url for url in urls))
        fetch(source, mirrors, timeout=0.3, attempts=2, silent_hosts=tmp_path / "silent")
        return source.path.read_bytes()

    return get


@pytest.mark.parametrize("fault", [500, b"wrong bytes", "cut", "hang"])
class TestFaults:
    def test_are_retried(self, get, server, fault):
        server.replies["/first"] = [fault, CONTENT]
        assert get() == CONTENT

    def test_lead_to_the_second_url(self, get, server, fault):
        server.replies.update({"/first": [fault], "/second": [CONTENT]})
        assert get(urls=["/first", "/second"]) == CONTENT
        assert server.requests == {"/first": 2, "/second": 1}

    def test_leave_no_file(self, get, server, fault, tmp_path):
        server.replies["/first"] = [fault]
        with pytest.raises(Unavailable, match=f"a.arff.*{server.url}/first"):
            get()
        assert not list(tmp_path.glob("raw/*"))


def test_a_silent_host_is_waited_for_once(get, server):
    server.replies["/first"] = server.replies["/other"] = ["hang"]
    for name, url in (("a.arff", "/first"), ("b.arff", "/other")):
        with pytest.raises(Unavailable, match="no answer"):
            get(name, [url])
    assert server.requests == {"/first": 2}


def test_a_mirror_with_the_right_checksum_comes_before_any_url(get, server, tmp_path):
    for folder, content in (("stale", b"old"), ("good", CONTENT)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.arff").write_bytes(content)
    assert get(mirrors=[tmp_path / name for name in ("absent", "stale", "good")]) == CONTENT
    assert get() == CONTENT
    assert not server.requests


def test_a_wrong_file_in_place_is_refused_and_kept(get, tmp_path):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw" / "a.arff").write_bytes(b"edited")
    with pytest.raises(InputError, match="checksum"):
        get()
    assert (tmp_path / "raw" / "a.arff").read_bytes() == b"edited"


def test_the_environment_overrides_the_configs_mirrors(monkeypatch):
    config = load_config({"mirrors": ["a", "b"]})
    monkeypatch.delenv("MLREGRET_MIRROR", raising=False)
    assert mirrors(config) == ["a", "b"]
    monkeypatch.setenv("MLREGRET_MIRROR", "c")
    assert mirrors(config) == ["c"]
