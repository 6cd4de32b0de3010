"""A process that compares math answers: one JSON pair a line in, one JSON verdict a line out.

Its argument is the seconds of processor time that one comparison may take.
"""

import ctypes
import json
import logging
import resource
import signal
import sys

from hrbench.text.controls import PrintableStream

MEMORY_BYTES = 2 << 30
PR_SET_PDEATHSIG = 1


def main(seconds: float) -> None:
    if sys.platform == "linux":
        # A worker that is busy would not see its input close when the grader is killed.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    from hrbench.graders.math.algebra import equivalent

    logging.disable(logging.WARNING)
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    # math-verify hides its parser's errors, so a broken install would grade every answer wrong.
    if not equivalent(r"\sqrt{8}", r"2\sqrt{2}"):
        sys.exit("math-verify cannot parse LaTeX. Reinstall it with its antlr4-python3-runtime.")
    for line in sys.stdin:
        # SIGPROF ends the process even inside one long multiplication. It counts processor time,
        # so a busy machine changes no verdict.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            verdict = equivalent(*json.loads(line))
        except (ArithmeticError, AttributeError, MemoryError, RuntimeError, TypeError, ValueError):
            # SymPy's ways of saying that an expression has no value.
            verdict = False
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(verdict), flush=True)


if __name__ == "__main__":
    # An error here may quote an answer, and goes straight to the terminal.
    sys.stderr = PrintableStream(sys.stderr)
    main(float(sys.argv[1]))
