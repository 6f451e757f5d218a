"""A short recording of a mug on a table, in the colours that the node's stand-in model knows."""

from pathlib import Path

from click.testing import CliRunner

from sgg_perception.cli import main
from tests.geometry.rendering import FLOOR, TABLE_HEIGHT, WALL, Thing, standing
from tests.ros.importable.stand_ins import Patches
from tests.sensors.faults import rendered

MUG = standing("cup", 0.1, 1.5, colour=(255, 0, 0))
_TABLE = Thing("", (0, 1.5, TABLE_HEIGHT - 0.02), (1.4, 0.8, 0.04), (0, 255, 0))
_DIM_WALL = Thing("", WALL.centre, WALL.size, (120, 120, 120))
FRAMES = 8


class Unflagged(Patches):
    """The same model, for this process, in which no test waits for its signals."""

    def __init__(self, config):
        pass

    def __del__(self):
        pass


def write_table_bag(path):
    eyes = [(0.01 * step, 0.2, 1.4) for step in range(FRAMES)]
    rendered([FLOOR, _DIM_WALL, _TABLE, MUG], eyes, period_ms=200, width=160).write(path)
    return path


def run_on_table(*options, folder=Path()):
    """`sgg run` on that recording, which must go well."""
    source = folder / "room.mcap"
    settings = "--set", f"model={__name__}.Unflagged", "--set", "target_frame=map"
    arguments = ["run", source if source.exists() else write_table_bag(source), *options, *settings]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
