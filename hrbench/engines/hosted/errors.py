"""Sorts a host's errors: try again, give this request up, or send nothing more."""

import math
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from hrbench.engines.retrying import PassingError
from hrbench.errors import HaltingError, Refusal, RunError

SPENT = {"insufficient_quota", "exceeded_current_quota_error", "Arrearage"}
"""As OpenAI, Moonshot and DashScope say it. The first two come with status 429, like a rate limit."""
REFUSED = {"DataInspectionFailed", "data_inspection_failed", "content_filter", "context_length_exceeded"}
REMEDIES = {
    401: "Check the key, and that hosted.url is in the region of its account (docs/hosted.md).",
    402: "The account's quota or balance is spent.",
    404: "Check hosted.url and hosted.model.",
}


def host_error(
    status: int | None, body: Any, passing: Collection[str], wait: float | None = None
) -> RunError:
    """`status` is None for an error inside a reply. Bodies are OpenAI's, flat objects or bare strings."""
    error = body.get("error", body) if isinstance(body, Mapping) else body
    fields = error if isinstance(error, Mapping) else {}
    codes = {str(fields.get(name)) for name in ("code", "type")}
    message = f"answered {status}: {error}" if status else f"failed in mid-reply: {error}"
    if status is None and fields.get("code") in range(400, 600):
        status = fields["code"]
    if codes & set(passing):
        return PassingError(message, wait)
    if remedy := REMEDIES.get(402 if codes & SPENT else status or 0):
        return HaltingError(f"{message} {remedy}")
    if codes & REFUSED:
        return Refusal(message)
    if status in (None, 408, 409, 429) or (status or 0) >= 500:
        return PassingError(message, wait)
    return RunError(message)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The header is a number of seconds or a date."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return float(value) if math.isfinite(float(value)) else None
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return None
