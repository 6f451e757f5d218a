"""The report's scores against annotations."""

from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from sgg_perception.graph import SceneGraph
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.graph_json import graph_from_json, graph_to_json

_RECALL = "R@50, graph constraint"


class Metrics:
    """Scores as `sgg eval` does. Graphs wait in a temporary file, since a bag may be long."""

    def __init__(self, truth: Path) -> None:
        self._truth = truth
        self._graphs = TemporaryFile()  # noqa: SIM115

    def add(self, graph: SceneGraph) -> None:
        self._graphs.write(f"{graph_to_json(graph)}\n".encode())

    def finish(self) -> dict[str, Any]:
        """Tables of text, and a note on what was scored. Raises `InputError` if nothing was."""
        from sgg_perception.evaluation.results import evaluate  # slow to import, and rarely used

        with self._graphs:
            self._graphs.seek(0)
            result = evaluate(map(graph_from_json, self._graphs), read_annotations(self._truth))

        def scores(labels: list[str]) -> list[list[str]]:
            spreads = ((label, result["intervals"].get(label, ())) for label in labels)
            return [
                [label, _percent(result["metrics"][label]), " to ".join(map(_percent, ends))]
                for label, ends in spreads
            ]

        objects = [label for label in result["metrics"] if "known" in label or " AP" in label]
        relations = [label for label in result["metrics"] if label.endswith(" graph constraint")]
        predicates = sorted(result["predicates"].items(), key=lambda item: -item[1]["support"])
        tables = [
            (["Objects", "%", "95% interval"], scores(objects)),
            (["Relations", "%", "95% interval"], scores(relations)),
            (
                ["Predicates", "true relations", "R@50, %"],
                [[name, str(own["support"]), _percent(own[_RECALL])] for name, own in predicates],
            ),
        ]
        return {
            "note": " ".join(result["notes"]),
            "tables": [{"header": header, "rows": rows} for header, rows in tables if rows],
        }


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"
