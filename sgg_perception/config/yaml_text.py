"""YAML from users, refused at once where loading it would hang or overflow the stack."""

from typing import Any

import yaml

_DEEPEST = 50
_MOST_VALUES = 50_000


def load_yaml(text: bytes, *, only_words: bool = False) -> Any:
    """Raises `yaml.YAMLError`. With `only_words`, `on` and `7` stay text."""
    try:
        _check_size(text)
        return yaml.load(text, _WordLoader if only_words else _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        hint = "; it holds a no-break space" if "\xa0".encode() in text else ""
        raise yaml.YAMLError(f"{place}{error.problem}{hint}") from error
    except (ValueError, LookupError, AttributeError) as error:  # as for the date 2024-13-01
        raise yaml.YAMLError(f"a value does not fit its type: {error}") from error


def _check_size(text: bytes) -> None:
    """Follows the parser's events, counting each alias as all that it stands for."""
    anchored: dict[str | None, tuple[int, int]] = {}  # values and depth
    unclosed: list[tuple[str | None, int]] = []  # anchor, and the values before it
    depths, values = [0], 0
    for event in yaml.parse(text, yaml.SafeLoader):
        line = f"line {event.start_mark.line + 1 if event.start_mark else 1}"
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, values))
            depths.append(0)
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), depth = unclosed.pop(), depths.pop() + 1
            anchored[anchor], depths[-1] = (values - before, depth), max(depths[-1], depth)
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in unclosed):
                raise yaml.YAMLError(f"{line}: *{event.anchor} refers to itself")
            size, depth = anchored.get(event.anchor, (1, 0))
            values, depths[-1] = values + size, max(depths[-1], depth)
        else:
            values += 1
        if len(unclosed) + depths[-1] > _DEEPEST:
            raise yaml.YAMLError(f"{line} is nested more than {_DEEPEST} deep")
        if values > _MOST_VALUES:
            raise yaml.YAMLError(f"by {line} it has over {_MOST_VALUES:,} values, with its aliases")


class _UniqueKeys(yaml.constructor.BaseConstructor):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} sets {key.value!r} again")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


class _Loader(_UniqueKeys, yaml.SafeLoader):
    pass


class _WordLoader(_UniqueKeys, yaml.BaseLoader):
    pass
