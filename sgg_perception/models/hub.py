"""Where the backbones' published checkpoints come from."""

import hashlib
import logging
from pathlib import Path
from typing import NamedTuple

from sgg_perception.errors import ModelError

_FILE = "model.safetensors"

_log = logging.getLogger(__name__)


class Checkpoint(NamedTuple):
    """One revision of a repository on the Hugging Face hub."""

    repository: str
    revision: str
    sha256: str
    megabytes: int
    setting: str
    """The setting that names a folder to use in its place."""

    def local(self, folder: str = "") -> Path | None:
        """The file in `folder`, or else in the cache. This never touches the network."""
        if folder:
            path = Path(folder).expanduser() / _FILE
            if not path.is_file():
                raise ModelError(f"{self.setting}: there is no {path}")
            return path
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, _FILE, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def find(self, folder: str = "") -> Path:
        """As `local`, but downloads what is not in the cache."""
        if path := self.local(folder):
            return path
        from huggingface_hub import hf_hub_download

        _log.warning("Downloading %s (%d MB). This happens once.", self.repository, self.megabytes)
        try:
            return Path(hf_hub_download(self.repository, _FILE, revision=self.revision))
        except Exception as error:  # the hub's errors and its HTTP client's share no base class
            raise ModelError(
                f"the weights of {self.repository} are not on this machine, and the download "
                f"failed ({type(error).__name__}). Where there is a network, run `hf download "
                f"{self.repository} {_FILE} --revision {self.revision} --local-dir weights`; "
                f"then copy that folder here and set {self.setting} to it."
            ) from error

    def digest(self, folder: str = "") -> str:
        """The SHA-256 of the weights in `folder`, or else of this revision's."""
        return file_digest(self.find(folder)) if folder else self.sha256


DETR = Checkpoint(
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    167,
    "detector_weights",
)
DINOV2 = Checkpoint(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88,
    "dinov2_weights",
)
CHECKPOINTS = {"detr": DETR, "dinov2": DINOV2}
"""By the name of the backbone."""


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
