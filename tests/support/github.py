"""A stand-in for the part of GitHub's API that keeps the comments of pull request 7 in team/dns."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "token-of-the-workflow"
BOT = "github-actions[bot]"
ISSUES = "/repos/team/dns/issues"


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments, self.requests, self.is_read_only = [], [], False
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def add(self, login, body):
        self.comments.append({"id": len(self.comments), "user": {"login": login}, "body": body})
        return self.comments[-1]

    def answer(self, method, url, document):
        if (method, url.path) == ("POST", "/graphql"):
            return 200, {"data": {"viewer": {"login": BOT}}}
        if (method, url.path) == ("GET", f"{ISSUES}/7/comments"):
            query = dict(parse_qsl(url.query))
            size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            return 200, self.comments[(page - 1) * size : page * size]
        if self.is_read_only:
            return 403, {"message": "Resource not accessible by integration"}
        if len(document["body"]) > 65_536:
            return 422, {"message": "Validation Failed"}
        if (method, url.path) == ("POST", f"{ISSUES}/7/comments"):
            return 201, self.add(BOT, document["body"])
        if method == "PATCH" and url.path.startswith(f"{ISSUES}/comments/"):
            # Write access is enough to edit anyone's comment.
            comment = self.comments[int(url.path.rpartition("/")[2])]
            comment["body"] = document["body"]
            return 200, comment
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path))
        document = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, answer = 401, {"message": "Bad credentials"}
        if self.headers["Authorization"] == f"Bearer {TOKEN}":
            status, answer = self.server.answer(self.command, urlsplit(self.path), document)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *arguments):
        pass
