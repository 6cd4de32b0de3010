"""Tells of the costly claims that one pass is unlikely to decide, before they are paid for."""

import sys
from contextlib import suppress

from hrbench.errors import InputError
from hrbench.study.plan import Plan

COSTLY_TOKENS = 50e6


def warn_of_long_shots(plan: Plan) -> None:
    claimed = filter(plan.urgency_of, plan.runs)
    at_the_cap = sum((plan.problem_count(run) or 0) * plan.study.sampling(run).max_tokens for run in claimed)
    if at_the_cap >= COSTLY_TOKENS:
        from hrbench.settle.prices import Prices  # It takes a second, which a small run is spared.

        # A fault in the reference is the report's to tell.
        with suppress(InputError):
            for warning in Prices(plan).long_shots():
                print(f"hrbench: {warning}", file=sys.stderr)
