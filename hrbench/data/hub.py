"""Fetches a model's or a dataset's files from the Hugging Face hub, and says plainly why it could not."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from hrbench.errors import InputError

Kind = Literal["model", "dataset"]

FIELDS = {"model": ("hub", "revision"), "dataset": ("hub.repo", "hub.revision")}
"""What each kind's manifest calls the repository and the revision."""


def fetch(
    kind: Kind, id: str, repository: str, revision: str | None, files: Sequence[str], skip: str | None = None
) -> Path:
    """Downloads the files, and returns their folder in the hub's cache, which is named by commit."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        return Path(
            snapshot_download(
                repository, repo_type=kind, revision=revision, allow_patterns=[*files], ignore_patterns=skip
            )
        )
    except (OSError, ValueError, httpx.HTTPError) as error:
        cause = _cause(error, kind, repository, revision)
        raise InputError(
            f"{kind} {id}: cannot fetch {repository} from the hub. {cause} {local_copy_advice(kind, id)}"
        ) from None


def cached(kind: Kind, repository: str, revision: str | None, files: Sequence[str]) -> Path | None:
    """The folder that `fetch` would give, if the cache has all of the files. The network is never used."""
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        folder = snapshot_download(
            repository, repo_type=kind, revision=revision, allow_patterns=[*files], local_files_only=True
        )
        # The library sees what a folder lacks only if it has kept the repository's list of files.
        if all(any(Path(folder).glob(pattern)) for pattern in files):
            return Path(folder)
    return None


def gated_fault(kind: Kind, repository: str) -> str:
    page = f"https://huggingface.co/{'datasets/' * (kind == 'dataset')}{repository}"
    return f"It is gated. Accept its terms at {page}, then run `hf auth login` or set HF_TOKEN."


def offline_fault(kind: Kind, repository: str, revision: str | None) -> str:
    return f"HF_HUB_OFFLINE is set, and the cache lacks it. {_download_advice(kind, repository, revision)}"


def _download_advice(kind: Kind, repository: str, revision: str | None) -> str:
    command = f"hf download {repository} --repo-type {kind} --revision {revision or 'main'}"
    return f"With a network, run `{command}` once."


def local_copy_advice(kind: Kind, id: str) -> str:
    """The advice is an override, since a built-in study does not read a manifest in ./manifests."""
    if "/" in id:
        return "To use a local copy, give its folder in the place of the hub id."
    return f"To use a local copy, add --set overrides.{kind}s.{id}.path=PATH."


def _cause(error: BaseException, kind: Kind, repository: str, revision: str | None) -> str:
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    # After a cache miss the library blames the connection, whatever the real cause was.
    while isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    repository_field, revision_field = FIELDS[kind]
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    match error, status:
        case errors.GatedRepoError(), _:
            return gated_fault(kind, repository)
        case errors.RepositoryNotFoundError(), _:
            return (
                f"There is no such repository, or it is private. Check `{repository_field}` and your token."
            )
        case (errors.RevisionNotFoundError(), _) | (_, 404):
            return f"It has no revision {revision or 'main'}. Set `{revision_field}` to one, such as main."
        case _, 401:
            return "The hub refused the token (401). Run `hf auth login` again, or correct HF_TOKEN."
        case _, 402:
            return "The account's allowance for downloads is spent (402). Wait for it to renew, or raise it."
        case _, 403:
            return "The token may not read it (403). Give the token the right to read gated repositories."
        case _, 429:
            return (
                "The hub limits the rate of requests (429). Wait some minutes, or log in for a higher limit."
            )
        case _, int(code) if code >= 500:
            return f"The hub has a fault of its own ({code}). Try again later."
        case errors.OfflineModeIsEnabled(), _:
            return offline_fault(kind, repository, revision)
        case httpx.ProxyError(), _:
            return f"The proxy failed ({error}). Check HTTPS_PROXY and NO_PROXY."
        case httpx.ConnectError() | httpx.ConnectTimeout(), _:
            return f"The hub cannot be reached ({error}). {_download_advice(kind, repository, revision)}"
        case httpx.TransportError(), _:
            return "The download broke off. Run the same command again."
    return f"{str(error).rstrip('.')}."
