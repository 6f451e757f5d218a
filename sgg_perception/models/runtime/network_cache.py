"""The folder that keeps a network's exported and compiled forms between starts."""

import fcntl
import logging
import os
import shutil
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from sgg_perception.models.hub import file_digest

_KEPT_NETWORKS = 6

_log = logging.getLogger(__name__)


def cache_root() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(home, "sgg_perception", "networks")


class NetworkCache:
    """One network's files. Any number of processes may start on them at once."""

    def __init__(self, key: str) -> None:
        self.folder = cache_root() / key
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / "lock").write_bytes(b"")
            os.utime(self.folder)
            weakref.finalize(self, os.close, _held(self.folder, fcntl.LOCK_SH))
            _prune(self.folder.parent)
        except OSError as error:
            _log.warning(
                "Every start will be slow, as the prepared network cannot be kept (%s). "
                "Set XDG_CACHE_HOME to a folder that can be written.",
                error,
            )
            self._temporary = TemporaryDirectory(prefix="sgg-")
            self.folder = Path(self._temporary.name)
        self.lock = FileLock(self.folder / "lock")

    def file(self, name: str, write: Callable[[Path], None]) -> Path:
        """The file of this name, which `write` makes unless it is there whole."""
        path, receipt = self.folder / name, self.folder / f"{name}.sha256"
        self.folder.mkdir(parents=True, exist_ok=True)  # it may be deleted at any time
        with self.lock:
            if not (path.exists() and receipt.exists() and receipt.read_bytes() == _digest(path)):
                path.unlink(missing_ok=True)  # a running process may have it mapped
                write(path)
                receipt.write_bytes(_digest(path))
        return path


def _digest(path: Path) -> bytes:
    """Robots are switched off without warning, and a file may be left half written."""
    return file_digest(path).encode()


def _prune(root: Path) -> None:
    """A running pipeline may still have to load from its folder, so that one stays."""
    for folder in sorted(root.iterdir(), key=os.path.getmtime)[:-_KEPT_NETWORKS]:
        with suppress(OSError):
            os.close(_held(folder, fcntl.LOCK_EX | fcntl.LOCK_NB))
            shutil.rmtree(folder)


def _held(folder: Path, lock: int) -> int:
    """A descriptor that holds the lock until it is closed, or its process ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, lock)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
