"""Where DETR's published checkpoint comes from."""

import logging
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from sgg_perception.errors import ModelError

DETR_REPOSITORY = "facebook/detr-resnet-50"
_FILE = "model.safetensors"

_log = logging.getLogger(__name__)


def local_checkpoint(folder: str = "") -> Path | None:
    """The checkpoint in `folder`, or else in the cache. This never touches the network."""
    if folder:
        path = Path(folder).expanduser() / _FILE
        if not path.is_file():
            raise ModelError(f"detector_weights: there is no {path}")
        return path
    cached = try_to_load_from_cache(DETR_REPOSITORY, _FILE)
    return Path(cached) if isinstance(cached, str) else None


def find_checkpoint(folder: str = "") -> Path:
    """As `local_checkpoint`, but downloads what is not in the cache."""
    if path := local_checkpoint(folder):
        return path
    _log.warning("Downloading %s (167 MB). This happens once.", DETR_REPOSITORY)
    try:
        return Path(hf_hub_download(DETR_REPOSITORY, _FILE))
    except Exception as error:  # the hub's errors and its HTTP client's share no base class
        raise ModelError(
            f"the detector's weights are not on this machine, and the download failed "
            f"({type(error).__name__}). Where there is a network, run `hf download "
            f"{DETR_REPOSITORY} {_FILE} --local-dir detr`; then copy that folder here and set "
            "detector_weights to it."
        ) from error
