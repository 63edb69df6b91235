import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from folders import Folder
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def server():
    """A loopback server. `replies[path]` lists the answers in turn, the last for ever: bytes, an
    HTTP status, "cut" for a transfer that breaks off, or "hang"."""
    replies = {}
    requests = Counter()
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answers = replies.get(self.path, [404])
            answer = answers[min(requests[self.path], len(answers) - 1)]
            requests[self.path] += 1
            if answer == "hang":
                finished.wait(10)
            elif isinstance(answer, int):
                self.send_error(answer)
            else:
                self.send_response(200)
                self.send_header("Content-Length", "999" if answer == "cut" else len(answer))
                self.end_headers()
                self.wfile.write(b"half" if answer == "cut" else answer)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.replies = replies
        http.requests = requests
        http.url = f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        finished.set()
        http.shutdown()


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    return lambda: Folder(tmp_path_factory.mktemp("run") / "my work")


@pytest.fixture
def folder(new_folder):
    return new_folder()


@pytest.fixture(scope="session")
def undisturbed(new_folder):
    folder = new_folder()
    folder.run("table3", "--cores", "1")
    return folder


@pytest.fixture
def finished(undisturbed, tmp_path):
    return undisturbed.copy_to(tmp_path / "copy")
