"""The steps of `sgg tune`, in order."""

from collections.abc import Callable, Sequence
from typing import Any

from sgg_perception.config import Config
from sgg_perception.config.openset import OpenSetSettings
from sgg_perception.errors import InputError
from sgg_perception.models.protocol import SceneModel
from sgg_perception.tuning.cache import CachedSet
from sgg_perception.tuning.calibration import LEAST_EXAMPLES, Kind, collect, find_cut, fit_weights
from sgg_perception.tuning.search import Search


def tune(
    model: SceneModel,
    sets: Sequence[CachedSet],
    fixture_sets: Sequence[CachedSet],
    config: Config,
    precisions: dict[Kind, float],
    iterations: range | None,
    say: Callable[[str], None],
) -> dict[str, Any]:
    """The tuned settings by name. Without `iterations`, the open-set settings are not searched.

    `precisions` has the wanted one for `known` and for `unknown`.
    """
    tuned: dict[str, Any] = {}
    related = [one for one in sets if any(image.relations for image in one.annotations.images)]
    if related and iterations is not None:
        search = Search(model, related, config)
        best = search.run(iterations)
        if search.osgdet(best):
            tuned = best.model_dump(include=set(OpenSetSettings.model_fields))
            say(f"OSGDet@100 is {search.osgdet(best):.2%} with {tuned}")
    if not tuned and iterations is not None:
        say("The open-set settings are unchanged: the model finds no annotated relation.")

    for kind, precision in precisions.items():
        examples = collect(model, sets, config.updated(tuned), kind)
        if not examples.enough:
            say(f"The {kind} cut is unchanged: it takes {LEAST_EXAMPLES} right and wrong nodes.")
            continue
        weights = fit_weights(examples, getattr(config, f"{kind}_calibration"))
        cut = find_cut(examples, weights, precision)
        tuned |= {f"{kind}_calibration": list(weights), f"{kind}_threshold": cut.threshold}
        short = f", the nearest to {precision:.0%}" if cut.precision < precision else ""
        say(
            f"At {cut.threshold}, {cut.precision:.0%} of {cut.nodes} {kind} nodes are right{short}."
        )
    examples = collect(model, [*sets, *fixture_sets], config.updated(tuned), "fixture")
    if examples.enough:
        tuned["fixture_calibration"] = list(fit_weights(examples, config.fixture_calibration))
        say(f"The fixtures' confidence is fitted to {len(examples.right)} of them.")
    if not tuned:
        raise InputError("these annotations are too few to tune anything")
    return tuned
