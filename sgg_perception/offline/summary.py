"""What a run found, in a few lines."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tqdm import tqdm

from sgg_perception.graph import SceneGraph
from sgg_perception.spelling import counted

_MOST_LABELS = 8


@dataclass
class Summary:
    frames: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    """How often each label was seen, over all frames."""
    problems: list[str] = field(default_factory=list)
    seconds: float = 0.0
    device: str = ""
    interrupted: bool = False
    quiet: bool = False
    """Leaves it to another process to show the problems."""

    def complain(self, problem: str) -> None:
        """Note what went wrong, and say so at once."""
        self.problems.append(problem)
        if not self.quiet:
            tqdm.write(problem, sys.stderr)

    @contextmanager
    def noting_interrupt(self) -> Iterator[None]:
        """Ctrl-C ends the block, and the outputs round it are completed."""
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True

    def add(self, graph: SceneGraph) -> None:
        self.frames += 1
        self.labels.update(node.label for node in graph.nodes if node.visible)

    def __str__(self) -> str:
        most_seen = self.labels.most_common(_MOST_LABELS)
        seen = [f"{round(times / self.frames, 2):g} {label}" for label, times in most_seen]
        if len(self.labels) > _MOST_LABELS:
            seen.append(f"and {counted(len(self.labels) - _MOST_LABELS, 'other label')}")
        took, where = f"{counted(self.frames, 'frame')} in {self.seconds:.1f} s", "Seen"
        if self.frames > 1:
            took += f", {self.frames / self.seconds:.1f} a second"
            where += " in an average frame"
        return f"{took}; device: {self.device}\n{where}: {', '.join(seen) or 'nothing'}"
