"""What the scripted servers share: a port on loopback, a thread, and the bodies that they were sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LoopbackServer(ThreadingHTTPServer):
    request_queue_size = 1024
    daemon_threads = True

    def __init__(self, handler, script, port=0):
        super().__init__(("127.0.0.1", port), handler)
        self.script = script
        self.bodies = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients that time out, or are killed, leave in mid-reply."""


class LoopbackHandler(BaseHTTPRequestHandler):
    def body(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        return body

    def send(self, status, text, headers=(), *, dropped=False):
        """If it is `dropped`, the connection closes before the promised length."""
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if b"data:" in data else "application/json")
        self.send_header("Content-Length", str(len(data) + dropped))
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
