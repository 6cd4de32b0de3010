"""A loopback server that speaks vLLM's completions protocol for the miniature model, from a script."""

import json

from tokenizers import Tokenizer

from hrbench.base.paths import MANIFESTS
from tests.loopback import LoopbackHandler, LoopbackServer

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


class CompletionsServer(LoopbackServer):
    """`script(prompt, body)` gives a reply's text, an HTTP status (or that and Retry-After), or events."""

    def __init__(self, script=seeded_reply, name=str(MINIATURE), port=0):
        super().__init__(Handler, script, port)
        self.name = name
        self.context = None
        self.fault = "scripted fault"


class Handler(LoopbackHandler):
    def do_GET(self):
        self.send(200, json.dumps({"data": [{"id": self.server.name, "max_model_len": self.server.context}]}))

    def do_POST(self):
        body = self.body()
        reply = self.server.script(TOKENIZER.decode(body["prompt"], skip_special_tokens=False), body)
        if isinstance(reply, int | tuple):
            status, *waits = reply if isinstance(reply, tuple) else [reply]
            headers = [("Retry-After", wait) for wait in waits]
            self.send(status, json.dumps({"error": {"message": self.server.fault}}), headers)
        else:
            sent = events(reply, body) if isinstance(reply, str) else reply
            self.send(200, "".join(f"data: {json.dumps(event)}\n\n" for event in sent) + "data: [DONE]\n\n")
