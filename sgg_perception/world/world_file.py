"""A world in an SQLite file, which any process may read while one writes it."""

from __future__ import annotations

import fcntl
import logging
import sqlite3
from contextlib import closing
from pathlib import Path
from threading import Event, Thread

from sgg_perception.errors import InputError, in_one_line
from sgg_perception.saving import drafted, naming
from sgg_perception.world.contents import Contents
from sgg_perception.world.model import World
from sgg_perception.world.records import decode, encode

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"sggW", "big")
_SAVE_SECONDS = 0.5
_SCHEMA = f"""
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    CREATE TABLE parts (kind TEXT, number INTEGER, data BLOB, PRIMARY KEY (kind, number));
"""
_WRITE = "INSERT OR REPLACE INTO parts VALUES (?, ?, ?)"
_log = logging.getLogger(__name__)


def read_world(path: Path | str) -> World:
    """The world as it was last saved. Changes to it are not written back."""
    path = Path(path).expanduser()
    with naming(path), path.open("rb") as file:
        header = file.read(100)
    if header[:15] != b"SQLite format 3" or header[68:72] != b"sggW":
        raise InputError(f"{path} is not a world file, or its start is damaged")
    if (version := int.from_bytes(header[60:64], "big")) > VERSION:
        raise InputError(
            f"{path} is a world file of version {version}, and this release reads up to "
            f"version {VERSION}: upgrade sgg_perception"
        )
    try:
        # It is copied first, as the writer must wait while the file is being read.
        with closing(_connect(path)) as database, closing(sqlite3.connect(":memory:")) as copy:
            database.execute("BEGIN")
            database.execute("SELECT 1 FROM parts LIMIT 1").fetchall()
            database.backup(copy)
            database.rollback()
            if (finding := copy.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise ValueError(finding)
            return World(decode(copy.execute("SELECT * FROM parts ORDER BY number")))
    except Exception as error:  # Damaged bytes can fail in any way.
        is_access = isinstance(error, sqlite3.OperationalError) and "malformed" not in str(error)
        problem = "cannot be read" if is_access else "is damaged"
        raise InputError(f"{path} {problem}: {in_one_line(error)}") from error


class WorldFile:
    """Opens or makes the file, and saves `world` from a thread of its own until it is closed.

    Raises `InputError` for a file that cannot be used, and leaves that file as it was.
    """

    def __init__(self, path: Path, frame: str, appearance: str) -> None:
        self.path = path
        self.problem = ""
        """Why the last save failed. What it held is saved with the next."""
        target = path.resolve()  # Two names of one file share a lock.
        with naming(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            self._lock = target.with_name(f".{target.name}.lock").open("a")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.world = self._open(frame, appearance)
            self._database = _connect(path)
        except BaseException as error:
            self._lock.close()
            if isinstance(error, BlockingIOError):
                raise InputError(f"another process is writing {path}") from None
            raise
        self._closing = Event()
        self._thread = Thread(target=self._keep_saving, name="sgg_world_file", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Save what is left. Raises `InputError` if that fails."""
        if self._closing.is_set():
            return
        self._closing.set()
        self._thread.join()
        self._save()
        self.world.contents.unsaved = None
        self._database.close()
        self._lock.close()
        if self.problem:
            raise InputError(self.problem)

    def _open(self, frame: str, appearance: str) -> World:
        path = self.path
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            # A journal that outlived its file would be played back into the new one.
            Path(f"{path.resolve()}-journal").unlink(missing_ok=True)
            with drafted(path) as draft, closing(sqlite3.connect(draft)) as database, database:
                database.executescript(_SCHEMA)
                database.execute(_WRITE, ("world", 0, encode(Contents(frame), "world", 0)))
        world = read_world(path)
        if world.contents.frame != frame:
            raise InputError(
                f"{path} holds a world in the frame {world.contents.frame!r}, "
                f"but target_frame is {frame!r}"
            )
        with naming(path), path.open("r+b"):  # Better now than at the first save.
            pass
        world.contents.unsaved = set()
        world.contents.use_appearance(appearance)
        return world

    def _keep_saving(self) -> None:
        while not self._closing.wait(_SAVE_SECONDS):
            self._save()

    def _save(self) -> None:
        contents = self.world.contents
        try:
            with self.world.lock:
                parts, contents.unsaved = contents.unsaved or set(), set()
                if not parts:
                    return
                rows = [(*part, encode(contents, *part)) for part in (*parts, ("world", 0))]
            with self._database as database:
                database.executemany(_WRITE, [row for row in rows if row[2]])
                deleted = [row[:2] for row in rows if not row[2]]
                database.executemany("DELETE FROM parts WHERE kind = ? AND number = ?", deleted)
        except Exception as error:  # Any other would end the saving thread in silence.
            with self.world.lock:
                contents.unsaved = parts.union(contents.unsaved or ())
            if not self.problem:
                _log.error("The world cannot be saved to %s: %s", self.path, error)
            self.problem = f"the world cannot be saved to {self.path}: {error}"
        else:
            self.problem = ""


def _connect(path: Path) -> sqlite3.Connection:
    """Even a reader may have to roll back what a killed writer left half done."""
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, check_same_thread=False)
