"""The open-set methods' table in docs/models.md: each tuned on SET/val, and scored on SET/test.

scripts/env python benchmarks/open_set.py DATA/scenes
"""

from pathlib import Path

import click
import numpy as np

from sgg_perception import Pipeline
from sgg_perception.config.openset import OpenSetSettings
from sgg_perception.detection.detector import Detector
from sgg_perception.evaluation.aliases import NO_ALIASES
from sgg_perception.evaluation.bootstrap import interval
from sgg_perception.evaluation.objects import Unknowns
from sgg_perception.evaluation.triplets import Recalls
from sgg_perception.tuning.cache import run_model
from sgg_perception.tuning.search import Search

SETTINGS = {
    "none": [],
    "threshold": ["unknown_scale"],
    "energy": ["energy_threshold"],
    "initial": ["unknown_scale"],
    "simple": ["unknown_scale", "foreground_scale", "iterations"],
    "full": ["unknown_scale", "foreground_scale", "iterations"],
}


class ObjectnessAlone(Detector):
    """The inference is told that any two objects are as likely related as the image's average."""

    def weigh(self, regions, frame):
        probs = regions.predicate_probs
        blind = regions._replace(predicate_probs=probs.mean((0, 1)).expand_as(probs))
        edges = super().weigh(regions, frame)
        pairs = {"predicate": edges.predicate, "predicate_prob": edges.predicate_prob}
        return super().weigh(blind, frame).updated(**pairs)


def statistics(model, test, config, detector=Detector):
    detector, images = detector(model, config), test.annotations.images
    pairs = zip(test.regions, test.frames, strict=True)
    graphs = [detector.candidates(detector.weigh(*pair), pair[1]) for pair in pairs]
    unknowns = Unknowns(graphs, images, test.names)
    return Recalls(graphs, images, test.names).per_image(100), unknowns.recall(10), unknowns.ap50


def cell(statistic, images):
    low, high = interval(statistic, images)
    return f"{100 * statistic(np.ones(images)):.1f} [{100 * low:.1f}, {100 * high:.1f}]"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--iterations", nargs=2, default=(10, 20), help="Bounds, as for `sgg tune`.")
def main(data, iterations):
    pipeline = Pipeline()
    model, shipped = pipeline.model, pipeline.config
    val, test = (run_model(model, data / f"{n}.json", shipped, NO_ALIASES) for n in ("val", "test"))
    rows = {}
    for method, names in SETTINGS.items():
        search = Search(model, [val], shipped.updated({"method": method}))
        tuned = search.run(range(iterations[0], iterations[1] + 1))
        values = ", ".join(f"{getattr(tuned, name):g}" for name in names)
        rows[f"`{method}` ({values or 'nothing to tune'})"] = statistics(model, test, tuned)
    rows["`full`, objectness alone"] = statistics(model, test, tuned, ObjectnessAlone)
    unrefined = tuned.updated({"refine_relations": False})
    rows["`full`, refinement off"] = statistics(model, test, unrefined)
    rows["defaults: `full`, calibrated"] = statistics(model, test, shipped)
    print("| method | OSGDet@100 | unknown recall@10 | unknown AP50 |\n| --- | --- | --- | --- |")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(cell(one, len(test.frames)) for one in row)} |")

    osgdet = {name.split("`")[1]: row[0] for name, row in rows.items() if name.endswith(")")}
    osgdet["objectness alone"] = rows["`full`, objectness alone"][0]
    for other in ("threshold", "initial", "simple", "objectness alone"):
        gain = cell(
            lambda t, other=other: osgdet["full"](t) / osgdet[other](t) - 1, len(test.frames)
        )
        print(f"full over {other}, in %: {gain}")
    print("tuned:", tuned.model_dump(include=set(OpenSetSettings.model_fields)))


if __name__ == "__main__":
    main()
