"""How classes, predicates, files and counts are spelt."""

import re
import unicodedata
from functools import lru_cache
from pathlib import PurePath


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    """Makes one name of "In front of", "in-front-of" and "in_front_of"."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def composed(name: str) -> str:
    """Makes one name of an "é" that is one character and one that is two, as macOS writes it."""
    return unicodedata.normalize("NFC", name)


def path_endings(path: PurePath) -> list[tuple[str, ...]]:
    """The whole path, then ever shorter ends of it: what is left of it when its folder moves."""
    return [path.parts[start:] for start in range(len(path.parts))]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
