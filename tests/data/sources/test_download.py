import gzip
import hashlib
import logging
import os
import runpy
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from urllib3.util import retry

from mlregret.core.errors import InputError, Unavailable
from mlregret.core.locations import PROJECT
from mlregret.data.sources.download import Source, fetch
from mlregret.experiment.datasets import fetch_files
from mlregret.models.config import load_config, mirrors

CONTENT = b"the right bytes"


@pytest.fixture
def server(server):
    """A path may also have a whole answer, as (status, headers, body), before its replies."""
    server.answers = {}

    class Handler(server.RequestHandlerClass):
        def do_GET(self):
            if not server.answers.get(self.path):
                return super().do_GET()
            status, headers, body = server.answers[self.path].pop(0)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
            return self.rfile.read()  # until the client hangs up

    server.RequestHandlerClass = Handler
    return server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(retry, "time", SimpleNamespace(sleep=waits.append, time=lambda: 1e9))
    return waits


@pytest.fixture
def get(tmp_path, server, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("MLREGRET_OFFLINE", raising=False)

    def get(name="a.arff", urls=("/first",), mirrors=(), content=CONTENT, scheme="http"):
        urls = tuple(server.url.replace("http", scheme) + url for url in urls)
        source = Source(tmp_path / "raw" / name, hashlib.sha256(content).hexdigest(), urls)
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


def test_a_host_is_given_up_after_two_files_with_no_answer(get, server):
    server.replies.update({"/a": ["hang"], "/b": [CONTENT], "/c": ["hang"], "/d": [CONTENT]})
    with pytest.raises(Unavailable, match="no answer"):
        get("a", ["/a"])
    assert get("b", ["/b"]) == CONTENT
    for name in "cd":
        with pytest.raises(Unavailable, match="no answer"):
            get(name, [f"/{name}"])
    assert server.requests == {"/a": 2, "/b": 1, "/c": 2}


def test_transfers_that_stall_do_not_count_against_the_host(get, server):
    server.answers["/first"] = [(200, {"Content-Length": 99}, b"half")] * 4
    for name in "ab":
        with pytest.raises(Unavailable, match="stalled"):
            get(name)
    server.replies["/first"] = [CONTENT]
    assert get() == CONTENT


def test_a_tls_error_is_named(get):
    with pytest.raises(Unavailable, match="TLS error.*REQUESTS_CA_BUNDLE"):
        get(scheme="https")


def test_a_proxy_error_is_named_without_its_password(get, server, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", server.url.replace("//", "//me:secret@"))
    with pytest.raises(Unavailable, match="the proxy refused") as refusal:
        get(scheme="https")
    assert "secret" not in str(refusal.value)
    server.replies["/first"] = [407]
    with pytest.raises(Unavailable, match="the proxy wants a login"):
        get()


@pytest.mark.parametrize(
    "asked, seconds",
    [("7", [7]), (formatdate(1e9 + 30, usegmt=True), [30]), (formatdate(0), []), ("soon", [])],
)
def test_retry_after_is_honoured(get, server, waits, asked, seconds):
    server.answers["/first"] = [(429, {"Retry-After": asked}, b"")]
    server.replies["/first"] = [CONTENT]
    assert (get(), waits) == (CONTENT, seconds)


def test_a_long_wait_is_reported_and_not_sat_out(get, server, waits):
    server.answers["/first"] = [(503, {"Retry-After": 3600}, b"")]
    with pytest.raises(Unavailable, match="HTTP 503.*3600 s"):
        get()
    assert not waits and not server.requests


def test_a_gzip_encoding_is_undone_unless_the_file_is_gzip(get, server):
    packed = gzip.compress(CONTENT)
    server.answers["/first"] = [(200, {"Content-Encoding": "gzip"}, packed)] * 2
    assert get() == CONTENT
    assert get("a.arff.gz", content=packed) == packed


def test_a_download_has_the_permissions_of_any_new_file(get, server, tmp_path):
    server.replies["/first"] = [CONTENT]
    get()
    (tmp_path / "plain").touch()
    assert (tmp_path / "raw/a.arff").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_download_reports_progress(get, server, caplog):
    server.replies["/first"] = [content := bytes(2**18)]
    with caplog.at_level(logging.DEBUG, "mlregret"):
        get(content=content)
    shares = [record.share for record in caplog.records if record.msg == "Downloading a.arff"]
    assert shares == [0.25, 0.5, 0.75, 1]


def test_a_mirror_with_the_right_checksum_comes_before_any_url(get, server, tmp_path):
    for folder, content in (("stale", b"old"), ("good", CONTENT)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.arff").write_bytes(content)
    assert get(mirrors=[tmp_path / name for name in ("absent", "stale", "good")]) == CONTENT
    assert get() == CONTENT
    assert not server.requests


def test_a_mirror_may_keep_a_file_in_its_folder(get, server, tmp_path):
    (tmp_path / "mirror" / "raw").mkdir(parents=True)
    (tmp_path / "mirror" / "raw" / "a.arff").write_bytes(CONTENT)
    assert get(mirrors=[tmp_path / "mirror"]) == CONTENT and not server.requests


def test_offline_only_a_mirror_or_the_cache_gives_a_file(get, server, tmp_path, monkeypatch):
    server.replies["/first"] = [CONTENT]
    monkeypatch.setenv("MLREGRET_OFFLINE", "1")
    with pytest.raises(Unavailable, match=f"a.arff: it is not in {tmp_path}; MLREGRET_OFFLINE"):
        get(mirrors=[tmp_path])
    (tmp_path / "a.arff").write_bytes(b"old")
    with pytest.raises(Unavailable, match=f"wrong checksum; MLREGRET_OFFLINE.*{server.url}/first"):
        get(mirrors=[tmp_path])
    (tmp_path / "a.arff").write_bytes(CONTENT)
    assert get(mirrors=[tmp_path]) == get() == CONTENT
    assert not server.requests
    monkeypatch.setenv("MLREGRET_OFFLINE", "0")
    assert get("b.arff") == CONTENT


def test_benchmarks_with_a_mirror_download_nothing(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"MLREGRET_MIRROR": str(tmp_path)})
    runpy.run_path(PROJECT / "benchmarks" / "__init__.py")
    with pytest.raises(Unavailable, match="MLREGRET_OFFLINE"):
        fetch_files({"url": f"{server.url}/a.csv", "sha256": "0" * 64})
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
