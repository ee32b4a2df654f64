"""A local stand-in for Prolific's API and signing keys, built from its published contract."""

import json
import time
from collections import Counter
from decimal import Decimal
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

TOKEN = "sEcReT-api-t0ken"
STUDY = "65a1b2c3d4e5f60718293a4b"


@cache
def private_key(name):
    return rsa.generate_private_key(65537, 2048)


def signed(link, pid, session, *, key="one", kid=None, age=0, workspace="ws1"):
    now = int(time.time()) - age
    claims = {"iss": "https://www.prolific.com", "iat": now, "exp": now + 120, "aud": link}
    own = {"PROLIFIC_PID": pid, "SESSION_ID": session, "workspace_id": workspace}
    claims |= {"sub": session, "prolific": own}
    return jwt.encode(claims, private_key(key), "RS256", {"kid": kid or key})


class FakeProlific(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.submissions, self.batches, self.calls = {}, [], []
        self.bonuses = Counter()
        self.keys = ["one"]
        self.links = True
        self.trouble = {}
        """By the end of a path: statuses to answer with first. 0 acts, then drops the line."""
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def submit(self, pid, status="AWAITING REVIEW", code="DONE", session=None):
        session = session or f"s-{pid}"
        self.submissions[session] = {
            "id": session,
            "participant_id": pid,
            "status": status,
            "study_code": code,
            "started_at": "2027-01-02T10:00:00.250000Z",
            "completed_at": code and "2027-01-02T10:20:00.250000Z",
        }

    def answer(self, path, query, body):
        if path.endswith("jwks.json"):
            public = {name: private_key(name).public_key() for name in self.keys}
            as_jwk = jwt.algorithms.RSAAlgorithm.to_jwk
            return 200, {
                "keys": [as_jwk(key, True) | {"kid": name} for name, key in public.items()]
            }
        if path == "/api/v1/submissions/":
            page, size = int(query.get("page", 1)), min(int(query.get("page_size", 20)), 100)
            rows = list(self.submissions.values())
            results = rows[(page - 1) * size : page * size]
            if query["study"] != STUDY or (page > 1 and not results):
                return 404, {"error": {"status": 404, "detail": "Not found."}}
            links = {"next": {"href": "elsewhere" if page * size < len(rows) else None}}
            return 200, {"results": results} | ({"_links": links} if self.links else {})
        if path == "/api/v1/submissions/bulk-approve/":
            for name in body["submission_ids"]:
                if self.submissions[name]["status"] == "AWAITING REVIEW":
                    self.submissions[name]["status"] = "APPROVED"
            return 200, "The request to bulk approve has been made successfully."
        if path == "/api/v1/submissions/bonus-payments/":
            lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
            if len(lines) > 200 or any(name not in self.submissions for name, _ in lines):
                return 400, {"error": {"status": 400, "detail": "Unknown id."}}
            self.batches.append(lines)
            return 201, {"id": str(len(self.batches) - 1)}
        for name, amount in self.batches[int(path.split("/")[-3])]:
            self.bonuses[name] += Decimal(amount)
        return 202, None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        server.calls.append(address.path)
        planned = next(
            (todo for end, todo in server.trouble.items() if address.path.endswith(end)), []
        )
        trouble = planned.pop(0) if planned else None
        given = self.headers.get("Authorization")
        if trouble:
            status, reply = trouble, {"detail": f"Trouble with {given}"}
        elif given != f"Token {TOKEN}" and "/api/" in address.path:
            status, reply = 401, {"detail": f"Invalid: {given}"}
        else:
            status, reply = server.answer(address.path, dict(parse_qsl(address.query)), body)
        if trouble != 0:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode() if reply else b"")

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
