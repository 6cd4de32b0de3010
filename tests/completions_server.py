"""A loopback server that speaks vLLM's completions protocol for the miniature model, from a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tokenizers import Tokenizer

from hrbench.resources import MANIFESTS

MINIATURE = MANIFESTS / "models" / "miniature"
TOKENIZER = Tokenizer.from_file(str(MINIATURE / "tokenizer.json"))
END = TOKENIZER.token_to_id(json.loads((MINIATURE / "tokenizer_config.json").read_text())["eos_token"])


def seeded_reply(prompt, body):
    """Different for each request, and the same each time that it is sent."""
    answer = f"\\boxed{{{body['seed'] % 21}}}"
    return "1 " * (body["seed"] % 9) + "\n</think>\n\n" + answer if prompt.endswith("<think>\n") else answer


def events(text, body):
    whole = [*TOKENIZER.encode(text, add_special_tokens=False).ids, END]
    ids = whole[: body["max_tokens"]]
    spread = -0.1 if body["seed"] % 2 else -30.0
    top = {f"token_id:{i}": spread if i else -0.01 for i in range(20)}
    for place, token in enumerate(ids, 1):
        reason = None if place < len(ids) else "stop" if ids == whole else "length"
        logprobs = {"token_logprobs": [-0.01], "top_logprobs": [top]} if body["logprobs"] else None
        yield {"choices": [{"token_ids": [token], "logprobs": logprobs, "finish_reason": reason}]}


class CompletionsServer(ThreadingHTTPServer):
    """`script(prompt, body)` gives a reply's text, an HTTP status, or the list of events to send."""

    request_queue_size = 1024
    daemon_threads = True

    def __init__(self, script=seeded_reply, name=str(MINIATURE)):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.name = name
        self.bodies = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Tests kill clients in mid-reply."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send(200, json.dumps({"data": [{"id": self.server.name}]}), "application/json")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        reply = self.server.script(TOKENIZER.decode(body["prompt"], skip_special_tokens=False), body)
        if isinstance(reply, int):
            self.send(reply, json.dumps({"error": {"message": "scripted fault"}}), "application/json")
        else:
            lines = [
                f"data: {json.dumps(event)}\n\n"
                for event in (events(reply, body) if isinstance(reply, str) else reply)
            ]
            self.send(200, "".join(lines) + "data: [DONE]\n\n", "text/event-stream")

    def send(self, status, text, kind):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
