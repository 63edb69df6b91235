"""Serves a saved model over HTTP, to this machine alone: `python serve.py MODEL PORT`.

POST a JSON list of rows, and get back a list with each row's tags.
"""

import json
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mlregret import InputError, Tagger

MAX_BYTES = 1_000_000

model, port = sys.argv[1:]
tagger = Tagger.load(model)


class Handler(BaseHTTPRequestHandler):
    timeout = 30  # so that a silent client does not hold a thread for ever

    def do_POST(self) -> None:
        try:
            self.reply(HTTPStatus.OK, {"tags": tagger.tag(self.read_rows())})
        except ValueError as error:  # bad JSON, or an InputError that says what to mend
            self.reply(HTTPStatus.BAD_REQUEST, {"error": str(error)})

    def read_rows(self) -> list:
        length = int(self.headers.get("Content-Length", 0))
        if not 0 < length <= MAX_BYTES:
            raise InputError(f"send between 1 and {MAX_BYTES:,} bytes, with a Content-Length")
        rows = json.loads(self.rfile.read(length))
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise InputError("send a JSON list with an object for each row")
        return rows

    def reply(self, status: HTTPStatus, content: dict) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


with ThreadingHTTPServer(("127.0.0.1", int(port)), Handler) as server:
    print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
