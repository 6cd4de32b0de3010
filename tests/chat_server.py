"""A loopback server that speaks OpenAI's chat protocol, from a script."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT_TOKENS = 10
MODES = {"think": {"enable_thinking": True}, "no_think": {"enable_thinking": False}}


@dataclass
class Response:
    text: str
    status: int = 200
    headers: dict = field(default_factory=dict)
    dropped: bool = False
    """Whether the connection closes before the promised length."""


def events(*items, **options):
    lines = (f"data: {json.dumps(item, ensure_ascii=False)}\n\n" for item in items)
    return Response(": keep-alive\n\n" + "".join(lines) + "data: [DONE]\n\n", **options)


def piece(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": None}


def usage(tokens, **more):
    return {"choices": [], "usage": {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": tokens, **more}}


def says(content, reasoning=None, *, finish="stop", tokens=5):
    return events(
        piece(content=None, reasoning_content=reasoning), piece(finish, content=content), usage(tokens)
    )


def fault(status, body, **headers):
    return Response(json.dumps(body), status, headers)


def hybrid(body):
    """It answers 3, and reasons if asked to."""
    if body.get("enable_thinking"):
        return says("\\boxed{3}", "One and two make three.", tokens=20)
    return says("\\boxed{3}")


class ChatServer(ThreadingHTTPServer):
    """`script` is a function of the request's body, or a list of responses whose last one repeats."""

    request_queue_size = 1024
    daemon_threads = True

    def __init__(self, script=hybrid):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.bodies = []
        self.keys = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def hosted(self, **fields):
        return {"url": self.url, "model": "scripted"} | fields

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients that time out leave in mid-reply."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, script = self.server, self.server.script
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.bodies.append(body)
        server.keys.append(self.headers["Authorization"])
        response = script(body) if callable(script) else script.pop(0) if len(script) > 1 else script[0]
        data = response.text.encode()
        self.send_response(response.status)
        self.send_header("Content-Type", "text/event-stream" if b"data:" in data else "application/json")
        self.send_header("Content-Length", str(len(data) + response.dropped))
        for name, value in response.headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
