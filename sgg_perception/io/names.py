"""One spelling for the names of classes and predicates."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    """Makes one name of "In front of", "in-front-of" and "in_front_of"."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())
