"""The errors whose messages are written for users, and are shown without a traceback."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

_MOST_PROBLEMS = 5
_DEEPEST_PLACE = 3  # Deeper keys name the members of a union, which mean nothing to a user.


class SggError(Exception):
    """A problem that the message explains in full."""


class InputError(SggError, ValueError):
    """An image, file or request that cannot be used. Other inputs are not affected."""


class ConfigError(SggError, ValueError):
    """A setting that does not exist, or a value that it cannot take."""


class ModelError(SggError, RuntimeError):
    """A model that cannot be loaded, or whose output breaks the model protocol."""


class DeviceLostError(SggError, RuntimeError):
    """The GPU is unusable until the process restarts."""


def validation_text(error: "ValidationError") -> str:
    """What pydantic refused, on one line, as in "images[2].width cannot be 0: ..."."""
    problems: dict[str, str] = {}
    for issue in error.errors():
        keys = issue["loc"][:_DEEPEST_PLACE]
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
        place = place.removeprefix(".")
        if not place:
            text = issue["msg"]
        elif issue["type"].startswith("missing"):
            text = f"{place} is {'missing' if keys == issue['loc'] else 'incomplete'}"
        else:
            text = f"{place} cannot be {issue['input']!r:.60}: {issue['msg']}"
        problems.setdefault(place, text)
    listed = "; ".join(list(problems.values())[:_MOST_PROBLEMS])
    others = len(problems) - _MOST_PROBLEMS
    return f"{listed} (and {others} more)" if others > 0 else listed


def cause_of(error: BaseException) -> str:
    """Our own messages explain themselves. Another's may mean little without its type."""
    return str(error) if isinstance(error, SggError) else f"{type(error).__name__}: {error}"


def in_one_line(error: BaseException) -> str:
    """The start of a library's message, for where one line must do."""
    words = " ".join(str(error).split()) or type(error).__name__
    return words if len(words) <= 300 else f"{words[:300]}..."
