"""The example server, on loopback."""

import json
import re
import subprocess
import sys

import pandas as pd
import pytest
import requests

from mlregret import Tagger
from mlregret.core.locations import PROJECT

EXAMPLES = PROJECT / "examples"

pytestmark = pytest.mark.xdist_group("serve")


@pytest.fixture(scope="module")
def tagger():
    return Tagger.fit(EXAMPLES / "tickets/tickets.csv", text="body", tags="topics")


@pytest.fixture(scope="module")
def post(tagger, tmp_path_factory):
    model = tmp_path_factory.mktemp("serve") / "tickets.model"
    tagger.save(model)
    command = [sys.executable, EXAMPLES / "serve/serve.py", model, "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            with requests.Session() as client:
                client.trust_env = False  # no proxy
                yield lambda body, **more: client.post(url, data=body, timeout=60, **more)
        finally:
            server.terminate()


def test_the_request_in_the_manual_gets_the_answer_there(post):
    page = (PROJECT / "docs/how-to/serve.md").read_text(encoding="utf-8")
    [request] = re.findall(r"--data '(.*)'", page)
    [answer] = re.findall(r"```json\n(.*)", page)
    assert post(request).text == answer


def test_a_batch_gets_the_taggers_own_tags(post, tagger):
    rows = pd.read_csv(EXAMPLES / "tickets/new.csv")
    assert post(json.dumps(rows.to_dict("records"))).json() == {"tags": tagger.tag(rows)}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "send between"),
        ("[{", "line 1"),
        (b"\xff[]", "decode"),
        ('{"body": "a refund"}', "a JSON list"),
        ("[7]", "a JSON list"),
        ('[{"title": "a refund"}]', "body"),
    ],
)
def test_a_bad_request_is_told_why(post, body, cause):
    reply = post(body)
    assert reply.status_code == 400 and cause in reply.json()["error"]


def test_an_empty_list_gets_no_tags(post):
    assert post("[]").json() == {"tags": []}
