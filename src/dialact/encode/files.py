"""Finding an encoder's files in a folder, in the model hub's cache, or on the hub. Only data are ever fetched."""

import hashlib
import logging
import re
from pathlib import Path
from typing import NamedTuple

from dialact.errors import DialactError, suggest

CONFIG, TOKENIZER, WEIGHTS = NAMES = ("config.json", "tokenizer.json", "model.safetensors")
LOCAL = "folder"
"""The revision of an encoder that is not from the hub."""
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_NEEDS = f"An encoder needs {CONFIG}, {TOKENIZER} and {WEIGHTS}."


class EncoderError(DialactError):
    """An encoder cannot be opened. That is no fault of the input at hand, so a job on many files stops."""


class Preset(NamedTuple):
    repository: str
    revision: str
    checksum: str
    layer: int
    is_quantised: bool
    """Integers are nearly twice as fast, but ruin the vectors of a model with a few huge activations, like RoBERTa."""


PRESETS = {
    "small": Preset(
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "1da766e85fa5fdca13b775b32915f00e",
        3,
        True,
    ),
    "base": Preset(
        "FacebookAI/roberta-base",
        "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
        "324d7322cadd20c4ccb75ba5971b21dc",
        8,
        False,
    ),
    "multilingual": Preset(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "2ae407333980ba68a1dc00fc66181d81",
        8,
        True,
    ),
}


class Files(NamedTuple):
    folder: Path
    revision: str
    checksum: str


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise EncoderError(f"cannot be read: {error.strerror}.", path) from error


def _checksum(digests: list[str]) -> str:
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:32]


def in_folder(folder: Path) -> Files:
    if missing := [name for name in NAMES if not (folder / name).is_file()]:
        raise EncoderError(f"has no {missing[0]}. {_NEEDS}", folder)
    return Files(folder, LOCAL, _checksum([_sha256(folder / name) for name in NAMES]))


def damaged(folder: Path, what: str = "download") -> EncoderError:
    is_cached = folder.parent.name == "snapshots"
    remedy = f"Delete {folder.parents[1]} to download it again." if is_cached else f"Copy it to {folder} again."
    return EncoderError(f"the encoder's {what} is damaged. {remedy}")


def _download(repository: str, revision: str) -> Path:
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        sizes = [get_hf_file_metadata(hf_hub_url(repository, name, revision=revision)).size or 0 for name in NAMES]
        logging.getLogger("dialact").warning(
            "Downloading the encoder %s (%.0f MB), once. No text is sent.", repository, sum(sizes) / 1e6
        )
        for name in NAMES:
            path = Path(hf_hub_download(repository, name, revision=revision))
            if name == CONFIG:
                from dialact.encode.network import read_config

                read_config(path.parent)  # An unsupported architecture is refused before its weights are fetched.
    except EncoderError:
        raise
    except Exception as error:  # The client's errors for a failed connection share no narrower class.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status == 404 and isinstance(error, errors.EntryNotFoundError):
            raise EncoderError(f"{repository} lacks a file. {_NEEDS}") from error
        if status in (401, 403, 404):
            raise EncoderError(
                f"the model hub has no encoder {repository} that is open to you. Check the name."
            ) from error
        raise EncoderError(
            f"cannot download the encoder {repository} ({type(error).__name__}). Check the network and the free disk "
            "space, or copy its files from another computer and use that folder."
        ) from error
    return path.parent


def from_hub(name: str, revision: str | None = None) -> Files:
    """From the cache if all is there, without touching the network."""
    from huggingface_hub import try_to_load_from_cache

    preset = PRESETS.get(name)
    if not preset and (not _HUB_NAME.fullmatch(name) or "--" in name or ".." in name):
        raise EncoderError(
            f"the encoder {name!r} is no folder, no OWNER/MODEL on the model hub, and none of "
            f"{', '.join(PRESETS)}.{suggest(name, PRESETS)}"
        )
    repository, revision = preset.repository if preset else name, revision or (preset.revision if preset else "main")
    cached = [try_to_load_from_cache(repository, file, revision=revision) for file in NAMES]
    is_cached = all(isinstance(path, str) for path in cached)
    folder = Path(str(cached[0])).parent if is_cached else _download(repository, revision)
    digests = [_sha256(folder / file) for file in NAMES]
    for file, digest in zip(NAMES, digests):
        stored = (folder / file).resolve().name  # The cache names a large file by its SHA-256.
        if len(stored) == len(digest) and stored != digest:
            raise damaged(folder, file)
    if preset and folder.name == preset.revision and _checksum(digests) != preset.checksum:
        raise damaged(folder)
    return Files(folder, folder.name, _checksum(digests))
