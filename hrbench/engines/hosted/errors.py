"""Sorts a host's errors: try again, give this request up, or send nothing more."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from hrbench.engines.retrying import PassingError
from hrbench.errors import HaltingError, Refusal, RunError

BAD_KEY = "Check the key, and that hosted.url is in the region of its account (docs/hosted.md)."
SPENT = "The account's quota or balance is spent, or a bill is unpaid. Settle it, and run the command again."
NO_MODEL = (
    "Check hosted.url and hosted.model, and that the account may use the model. It may have been withdrawn: "
    "docs/hosted.md shows how to serve it from its open weights."
)
BAD_FIELD = "Name the field in the model's hosted.omit, or see hosted.cap_field if it is max_tokens."

HALTING_STATUSES = {401: BAD_KEY, 402: SPENT, 403: NO_MODEL, 404: NO_MODEL, 410: NO_MODEL}
HALTING_CODES = {
    code: remedy
    for remedy, codes in {
        BAD_KEY: "invalid_api_key invalidapikey authentication_error account_deactivated",
        # Many of these come with status 429, like a rate limit. The numbers are SiliconFlow's.
        SPENT: """
            insufficient_quota credit_balance_exhausted organization_spend_limit_exceeded
            project_spend_limit_exceeded organization_usage_limit_exceeded billing_hard_limit_reached
            billing_not_active exceeded_current_quota_error arrearage allocationquota.freetieronly
            prepaidbilloverdue postpaidbilloverdue commoditynotpurchased budgetlimitexceeded 30001 30011""",
        NO_MODEL: """
            model_not_found modelnotfound model_decommissioned model_not_available invalid_model accessdenied
            access_denied endpoint.accessdenied accessdenied.unpurchased model.accessdenied
            workspace.accessdenied 20012 30003""",
        BAD_FIELD: "unsupported_parameter unsupported_value",
    }.items()
    for code in codes.split()
}
REFUSING_CODES = {
    "datainspectionfailed",
    "data_inspection_failed",
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
    "context_length_exceeded",
    "exceed_context_size_error",
}

# Some hosts give one code to every bad request, and say the rest in words. Every repeat here is bounded.
SPENT_WORDS = re.compile(
    "free allocated quota exceeded|credit balance is too low|insufficient balance|余额不足"
)
HALTING_WORDS = {
    NO_MODEL: re.compile(
        r"\bmodel (?:\S{1,100} )?(?:does |has been |is |was )?"
        "(?:not exist|not found|decommissioned|deprecated|retired|withdrawn"
        "|no longer (?:available|supported))"
        r"|\b(?:unknown|invalid|not a valid|unsupported|no such) model\b"
        "(?! (?:param|arg|input|output|config))"
    ),
    BAD_KEY: re.compile("(?:incorrect|invalid) api key|api key (?:is )?(?:not valid|invalid|expired)"),
    BAD_FIELD: re.compile("(?:unrecognized|unknown|unsupported) (?:request )?(?:argument|parameter|field)"),
}
REFUSING_WORDS = re.compile(
    "input was flagged|content exists risk|inappropriate content|content management policy|our safety system"
    "|(?:prompt|input) (?:is )?too long|maximum (?:context|input|model) length|range of input length"
    "|(?:exceed|longer than).{0,40}context (?:length|size|limit|window)|exceeded model token limit"
    "|max_seq_len|input token count.{0,40}exceeds|`inputs` (?:tokens|must have less)"
)
CONTEXT_SIZE = re.compile(
    r"(?:context (?:length|size|window)|max_seq_len|token limit|must be <=)\D{1,10}(\d[\d,]{0,12})"
)
READ_CHARACTERS = 2000


def host_error(
    status: int | None, body: Any, passing: Collection[str], cap: int, wait: float | None = None
) -> RunError:
    """`status` is None for an error inside a reply. Bodies are OpenAI's, flat objects or bare strings."""
    error = body.get("error", body) if isinstance(body, Mapping) else body
    fields = error if isinstance(error, Mapping) else {}
    message = f"answered {status}: {error}" if status else f"failed in mid-reply: {error}"
    message = message.rstrip().removesuffix(".") + "."
    words = str(fields.get("message") or error)[:READ_CHARACTERS].casefold()
    if status is None and re.fullmatch("[45][0-9][0-9]", str(fields.get("code"))):
        status = int(fields["code"])
    passing = {code.casefold() for code in passing if status != 403}
    # The code says more than the type, so it decides if both are known.
    codes = (str(fields.get(name)).casefold() for name in ("code", "type"))
    code = next((code for code in codes if code in {*passing, *HALTING_CODES, *REFUSING_CODES}), "")
    # A rate limit or an outage passes, whatever it says of tokens or of the model.
    busy = status in (408, 409, 429) or (status or 0) >= 500

    if SPENT_WORDS.search(words):
        return HaltingError(f"{message} {SPENT}")
    if code in passing:
        return PassingError(message, wait)
    if code in HALTING_CODES:
        return HaltingError(f"{message} {HALTING_CODES[code]}")
    if code in REFUSING_CODES or status == 413 or (not busy and REFUSING_WORDS.search(words)):
        if _blames_cap(words, cap):
            return RunError(f"{message} No prompt fits beside a cap of {cap:,}. Lower sampling.max_tokens.")
        return Refusal(message)
    if status in HALTING_STATUSES:
        return HaltingError(f"{message} {HALTING_STATUSES[status]}")
    for remedy, pattern in HALTING_WORDS.items():
        if not busy and pattern.search(words):
            return HaltingError(f"{message} {remedy}")
    return PassingError(message, wait) if busy or status is None else RunError(message)


def _blames_cap(words: str, cap: int) -> bool:
    """Hosts use the same words for a prompt that is too long and for a cap that fills the context alone."""
    if size := CONTEXT_SIZE.search(words):
        return cap >= int(size[1].replace(",", ""))
    return "max_tokens" in words and not re.search("input|prompt|message", words)
