"""What `sgg describe` and `sgg pddl` share: a world or a graph, and the filter on its objects."""

from collections import deque
from collections.abc import Callable
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import Any

import click

from sgg_perception.cli.options import RECORDING, SHARE
from sgg_perception.errors import InputError
from sgg_perception.planning import Filter
from sgg_perception.planning.support_tree import Scene

_GRAPH_HELP = "Which graph of the file, from 0 (the report counts from 1). Default: the last."
_NEEDED = "Give a world file, or the graphs that `sgg run` makes of images and recordings"
_SQLITE = b"SQLite format 3"


def with_scene(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add SOURCE and the filter's options, and pass their results as `scene` and `only`."""

    @click.argument("source", type=RECORDING)
    @click.option("--graph", "number", type=click.IntRange(0), metavar="N", help=_GRAPH_HELP)
    @click.option("--topic", default="", help="A bag's graph topic, where it has several.")
    @click.option(
        "--basis",
        type=click.Choice(["any", "image", "metric"]),
        default="any",
        show_default=True,
        help="Which of a graph's edges to use.",
    )
    @click.option("--min-score", type=SHARE, default=0.0, help="Only objects this sure.")
    @click.option(
        "--label", "labels", multiple=True, help="Only this label or id; may be repeated."
    )
    @click.option("--on", default="", metavar="OBJECT", help="Only what is on this, or on `floor`.")
    @click.option("--near", type=_numbers, metavar="X,Y[,Z]", help="The centre for --radius.")
    @click.option("--radius", default=0.0, metavar="METRES", help="Only what is this near.")
    @click.option("--box", type=_numbers, metavar="X0,Y0,X1,Y1", help="Only within these pixels.")
    @wraps(command)
    def chosen(source: Path, number: int | None, topic: str, **options: Any) -> Any:
        given = {name: options.pop(name) for name in Filter.__dataclass_fields__}
        only = Filter(**{name: value for name, value in given.items() if value})
        if _is_world(source) and (number is not None or topic or options["basis"] != "any"):
            raise click.UsageError("--graph, --topic and --basis are for graphs, not for a world")
        return command(scene=_read(source, number, topic), only=only, **options)

    return chosen


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.replace(",", " ").split()))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not numbers with commas between them") from None


def _read(source: Path, number: int | None, topic: str) -> Scene:
    from sgg_perception.io.inputs import read_graphs
    from sgg_perception.world.world_file import read_world

    if _is_world(source):
        return read_world(source).state()
    if (source / "graphs.jsonl").is_file():  # the folder that `sgg run` makes
        source /= "graphs.jsonl"
    graphs = islice(read_graphs(source, topic), None if number is None else number + 1)
    try:
        last = deque(enumerate(graphs), maxlen=1)
    except InputError as error:
        raise InputError(f"{error}. {_NEEDED}") from error
    if not last:
        raise InputError(f"{source} holds no graph")
    place, graph = last[0]
    if number not in (None, place):
        raise InputError(f"{source} has no graph {number}: its last is {place}")
    return graph


def _is_world(source: Path) -> bool:
    from sgg_perception.io.bags import is_bag

    if not source.is_file() or is_bag(source):  # A bag can be an SQLite file too.
        return False
    with source.open("rb") as file:
        return source.suffix == ".world" or file.read(len(_SQLITE)) == _SQLITE
