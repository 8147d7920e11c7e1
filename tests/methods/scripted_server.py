"""A chat endpoint on loopback that stands in for a language model."""

import json
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import numpy as np

from alphaloom.formulas import Grammar
from alphaloom.sources.demo import PLANTED_ALPHAS


def completion(text):
    return 200, {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}]}


class ScriptedServer(ThreadingHTTPServer):
    """`script(request)` gives a status, a body and perhaps headers. `requests` keeps each one's headers and body."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = script, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, address):
        """A client that timed out has gone."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, request))
        status, body, *headers = self.server.script(request)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content), "retry-after-ms": 1}
        for name, value in (usual | dict(*headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@cache
def researcher():
    """Writes random formulas, a planted one and a broken one, the same for the same seed."""
    grammar = Grammar("scale_free", ["open", "high", "low", "close", "volume"])

    def script(request):
        rng = np.random.default_rng(request["seed"])
        formulas = [*islice(grammar.random_formulas(rng), 6), rng.choice(PLANTED_ALPHAS), "Mean($close"]
        return completion("Hypothesis: moves reverse\n" + "\n".join(f"Formula: {formula}" for formula in formulas))

    return ScriptedServer(script)
