"""Finds the cause of a vLLM failure in its log, and gives the remedy."""

import re
from itertools import takewhile

from hrbench.engines.vllm.setup import COMPILER_REMEDY, HEADERS_REMEDY

LAST_LINES = 20
MOST_ERRORS = 4
LINES_OF_AN_ERROR = 4
PREFIX = re.compile(r"(\x1b\[[\d;]*m ?|\(\w+ pid=\d+\) ?|\[rank\d+\]: ?)*")
RECORD = re.compile(r"(?P<level>[A-Z]+) \d\d-\d\d [\d:.]+ (\[\S+\] ?)?")
ERROR = re.compile(r"[\w.]*(Error|Exception)(: |$)|\S.*: (fatal )?error: ")
"""The last line of a traceback, or a complaint of argparse or of a compiler."""
REMEDIES = {
    r"Python\.h": HEADERS_REMEDY,
    r"C compiler": COMPILER_REMEDY,
    r"compute capability": "Use a newer GPU, or set the model's `dtype` to float16.",
    r"Free memory on device": "End the other programs on that GPU, or leave it out of CUDA_VISIBLE_DEVICES.",
    r"exceeds available Mamba": "Lower engine.concurrency, or your own --max-num-seqs, to that number.",
    r"KV cache|cache blocks|out of memory": "Raise the model's `gpus`, or lower its `context`.",
    r"unrecognized arguments|error: argument": "Correct engine.arguments or the model's `serve_arguments`.",
}
"""Remedies by error pattern. None suggests --max-model-len, since hrbench would not know its value."""


def explain(log: str) -> str:
    """Quotes the log's first errors with a remedy. The final traceback only points back at them."""
    lines = [_without_prefixes(line) for line in log.splitlines()]
    errors: dict[str, list[str]] = {}
    for place, line in enumerate(lines):
        if ERROR.match(line) and len(errors) < MOST_ERRORS:
            errors.setdefault(line, list(takewhile(_goes_on, lines[place + 1 : place + LINES_OF_AN_ERROR])))
    shown = [line for first, rest in errors.items() for line in (first, *rest)]
    quoted = (f"  {line}" for line in shown or log.splitlines()[-LAST_LINES:])
    return "\n".join([*quoted, remedy("\n".join(shown))])


def remedy(error: str) -> str:
    known = (text for words, text in REMEDIES.items() if re.search(words, error))
    return f"{next(known, 'Mend what vLLM reports.')} Then run the same command again."


def _without_prefixes(line: str) -> str:
    """Strips a log line's prefixes. Lines below ERROR become empty, as vLLM logs harmless tracebacks."""
    line = PREFIX.sub("", line, count=1)
    if record := RECORD.match(line):
        return line[record.end() :] if record["level"] in ("ERROR", "CRITICAL") else ""
    return line


def _goes_on(line: str) -> bool:
    return bool(line.strip()) and not (ERROR.match(line) or line.startswith(("Traceback", "Process ")))
