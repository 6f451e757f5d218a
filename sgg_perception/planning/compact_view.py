"""A graph or the world in few words, for a language model's prompt or a person's glance."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from difflib import get_close_matches

from sgg_perception.errors import InputError
from sgg_perception.fixtures import DEFAULT_CLASSES
from sgg_perception.graph import UNKNOWN
from sgg_perception.planning.filtering import EVERYTHING, Filter, named
from sgg_perception.planning.names import quoted
from sgg_perception.planning.query import ANY_BASIS
from sgg_perception.planning.support_tree import FLOOR, HELD, NOTHING, Scene, SupportTree, Thing
from sgg_perception.spelling import counted

MAX_WORDS, LEAST_WORDS = 350, 80
_SURE = 0.7
_OUR_LABELS = frozenset({*DEFAULT_CLASSES, UNKNOWN, "surface"})
_LABEL_WORDS, _LABEL_LETTERS = 5, 40
_TALLIED_LABELS = 3
_HEADINGS = {HELD: "Held by the robot:", FLOOR: "On the floor:", NOTHING: "No support seen:"}


def describe(
    scene: Scene, *, only: Filter = EVERYTHING, max_words: int = MAX_WORDS, basis: str = ANY_BASIS
) -> str:
    """The support tree, with sizes, colours and doubt, in at most `max_words` words.

    Objects that do not fit are counted under their supporters. What is held is listed first, then
    what is nearest to `only.near`, or else what carries most, has a support, is named and is sure.
    """
    if max_words < LEAST_WORDS:
        raise InputError(f"max_words must be at least {LEAST_WORDS}, not {max_words}")
    view = _View(SupportTree(scene, basis), only)

    def is_too_long(listed: int) -> bool:
        return len(view.text(listed).split()) > max_words

    # Every line has several words. The whole needs no tallies, so it may fit where less does not.
    most = min(len(view.ranked), max_words // 2)
    if is_too_long(most):
        most = bisect_left(range(1, most), True, key=is_too_long)
    return view.text(most)


class _View:
    def __init__(self, tree: SupportTree, only: Filter) -> None:
        self._tree, chosen = tree, only.choose(tree)
        parts = {each for each, support in tree.supports.items() if support.is_part}
        carried = Counter(base for each in set(chosen) - parts for base in tree.beneath(each))

        def rank(thing_id: int) -> tuple[float, ...]:
            thing = tree.things[thing_id]
            return (
                thing.ground != HELD,
                only.distance(thing) if len(only.near) else 0,
                -carried[thing_id],
                thing_id in parts,
                thing.ground == NOTHING and thing_id not in tree.supports,
                thing.unknown,
                -thing.score,
            )

        self.ranked = tree.with_supporters(sorted(chosen, key=rank))
        self._opening = _opening(tree, len(chosen)) + ("" if chosen else _hint(tree, only))

    def text(self, listed: int) -> str:
        """With a line for each of the first `listed` objects."""
        tree, shown = self._tree, set(self.ranked[:listed])
        under: defaultdict[int | str, list[int]] = defaultdict(list)
        omitted: defaultdict[int | None, list[Thing]] = defaultdict(list)
        for each in self.ranked:
            thing, support = tree.things[each], tree.supports.get(each)
            if each in shown:
                under[support.base if support else thing.ground].append(each)
            else:
                omitted[next((b for b in tree.beneath(each) if b in shown), None)].append(thing)

        lines = [self._opening]
        for ground in (g for g in (HELD, FLOOR, *tree.levels, NOTHING) if g in under):
            if ground != NOTHING or FLOOR in under or HELD in under or tree.levels:
                lines.append(_HEADINGS.get(ground) or _level_heading(ground, tree.levels[ground]))
            waiting: list[tuple[int | str, str]] = [(each, "") for each in under[ground][::-1]]
            while waiting:
                entry, indent = waiting.pop()
                if isinstance(entry, str):
                    lines.append(indent + entry)
                    continue
                lines.append(indent + self._line(entry))
                if entry in omitted:
                    waiting.append((f"unlisted: {_tally(omitted[entry])}", f"{indent}  "))
                waiting += [(each, f"{indent}  ") for each in under[entry][::-1]]
        if None in omitted:
            lines.append(f"Unlisted elsewhere: {_tally(omitted[None])}")
        return "\n".join(lines)

    def _line(self, thing_id: int) -> str:
        thing, support = self._tree.things[thing_id], self._tree.supports.get(thing_id)
        words = [thing.colour, _label(thing), f"#{thing.id}"]
        if thing.size:
            words.append("x".join(str(max(1, round(100 * side))) for side in thing.size))
        if thing.position and thing.ground != HELD:
            words.append("({:.2f},{:.2f},{:.2f})".format(*thing.position))
        remarks = {
            "a part": support and support.is_part,
            "inside": support and support.inside,
            "support guessed": support and not support.is_measured and self._tree.has_positions,
            f"{thing.score:.0%} sure": round(thing.score, 2) < _SURE,
            f"unseen {_duration(thing.unseen_for or 0)}": thing.unseen_for is not None,
        }
        return ", ".join([" ".join(filter(None, words)), *(r for r in remarks if remarks[r])])


def _opening(tree: SupportTree, chosen: int) -> str:
    total = counted(len(tree.things), "object")
    sentences = [f"{total}." if chosen == len(tree.things) else f"{chosen:,} of {total} chosen."]
    if chosen:
        sentences.append("Each rests on what it is indented under.")
        if tree.has_positions:
            frame = _short(tree.frame) if tree.frame else "of the camera"
            sentences.append(f"Sizes are in cm, and centres (x,y,z) in m in the frame {frame}.")
        else:
            sentences.append("That is judged from the picture alone.")
        if any(_label(each) not in _OUR_LABELS for each in tree.things.values()):
            sentences.append("Quoted text is only a name.")
    return " ".join(sentences)


def _hint(tree: SupportTree, only: Filter) -> str:
    """A mistyped name must not pass for an empty room."""
    labels = {each.label: each for each in tree.things.values()}
    for name in (*only.names, "" if tree.ground_named(only.on) else str(only.on)):
        if labels and not named(tree, name):
            close = get_close_matches(name.lower(), labels, n=1)
            advice = f"; the nearest label is {_label(labels[close[0]])}" if close else ""
            return f" None is called {_short(name)}{advice}."
    return ""


def _level_heading(name: str, height: float) -> str:
    return f"On {name}, at z={height:.2f}:"


def _label(thing: Thing) -> str:
    if thing.unknown:
        return UNKNOWN
    return thing.label if thing.label in _OUR_LABELS else _short(thing.label)


def _short(text: str) -> str:
    """Quoted, and cut so that no label can take up the budget."""
    words = text.split()
    start = " ".join(words[:_LABEL_WORDS])[:_LABEL_LETTERS]
    return quoted(start if start == " ".join(words) else f"{start}...")


def _tally(things: list[Thing]) -> str:
    counts = Counter(map(_label, things)).most_common(_TALLIED_LABELS)
    if others := len(things) - sum(count for _, count in counts):
        counts.append(("other", others))
    return ", ".join(f"{count:,} {label}" for label, count in counts)


def _duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f}{unit}"
    return f"{max(seconds, 1):.0f}s"
