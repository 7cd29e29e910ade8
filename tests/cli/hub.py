"""A stand-in for the Hugging Face hub that serves folders, and notes what it is asked."""

import hashlib
import http.server
import json
import re
import threading
from contextlib import contextmanager

COMMIT = "1" * 40
API = re.compile(r"/api/(?:models|datasets)/([^/]+/[^/?]+)(/tree)?")
FILE = re.compile(r"(?:/datasets)?/([^/]+/[^/]+)/resolve/[^/]+/([^?]+)")


class Hub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        api, file = API.match(self.path), FILE.match(self.path)
        repository = self.server.root / (api or file)[1] if api or file else None
        if not repository or not repository.is_dir():
            self.answer(404, b"", {"X-Error-Code": "RepoNotFound"})
        elif file and (repository / "gated").exists():
            self.answer(403, b"", {"X-Error-Code": "GatedRepo"})
        elif file:
            content = (repository / file[2]).read_bytes()
            self.answer(200, content, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(content).hexdigest()})
        else:
            files = [each for each in repository.rglob("*") if each.is_file()]
            tree = [
                {"type": "file", "path": each.relative_to(repository).as_posix(), "size": each.stat().st_size}
                | {"oid": hashlib.sha1(each.read_bytes()).hexdigest()}
                for each in files
            ]
            self.answer(200, json.dumps(tree if api[2] else {"id": api[1], "sha": COMMIT}).encode(), {})

    do_HEAD = do_GET

    def answer(self, status, content, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving(root):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.root, server.asked = root, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
