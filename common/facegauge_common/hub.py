"""`hf:owner/repo[@revision]/path` sources, downloaded from the Hugging Face hub into its cache."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facegauge_common.errors import InvalidInputError, NotFoundError

PREFIX = "hf:"
_SOURCE = re.compile(r"hf:(?P<repo>[\w.-]+/[\w.-]+)(?:@(?P<revision>[\w.-]+))?(?:/(?P<path>.*))?")

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def is_hub_source(source: str) -> bool:
    return source.startswith(PREFIX)


def download_weights(source: str) -> Path:
    from huggingface_hub import hf_hub_download

    repo, revision, path = _parse(source)
    if not path:
        raise InvalidInputError(f"'{source}' names no file. Write it as hf:owner/repo/file.")
    with _explained(source):
        return Path(hf_hub_download(repo, path, revision=revision))


def downloaded_weights(source: str) -> Path | None:
    """The file if it is already at hand. Uses no network."""
    from huggingface_hub import try_to_load_from_cache

    repo, revision, path = _parse(source)
    found = try_to_load_from_cache(repo, path, revision=revision)
    return Path(found) if isinstance(found, str) else None


def download_dataset(source: str) -> Path:
    """A whole dataset repository, or the one file or folder that the source names."""
    from huggingface_hub import snapshot_download

    repo, revision, path = _parse(source)
    patterns = [path, f"{path}/*"] if path else None
    with _explained(source):
        found = (
            Path(snapshot_download(repo, repo_type="dataset", revision=revision, allow_patterns=patterns))
            / path
        )
    if not found.exists():
        raise NotFoundError(f"The dataset {repo} has no '{path}'. Check the path in '{source}'.")
    return found


def _parse(source: str) -> tuple[str, str | None, str]:
    if not (match := _SOURCE.fullmatch(source)) or ".." in (match["path"] or "").split("/"):
        raise InvalidInputError(f"'{source}' is not a hub source. Write it as hf:owner/repo/file.")
    return match["repo"], match["revision"], (match["path"] or "").strip("/")


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client raises its own errors, its HTTP library's and the system's.
        cause = str(error).strip().partition("\n")[0]
        raise NotFoundError(
            f"Cannot download {source} ({cause}). Check the name and your access, "
            "or download it and give its path."
        ) from error
