"""The weights that were fitted together, and the fingerprint that ties them."""

import hashlib
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path

from sgg_perception.config.model import ModelSettings
from sgg_perception.models.backbone_statistics import SHIPPED_STATISTICS, Ranges, Statistics
from sgg_perception.models.backbone_weights import load_detr, load_dinov2
from sgg_perception.models.heads.head_files import load_heads, shipped_heads
from sgg_perception.models.hub import CHECKPOINTS, DETR, file_digest
from sgg_perception.models.network import SceneNetwork
from sgg_perception.models.relations.predictor import SHIPPED_RELATIONS, load_relation_model


class Bundle:
    """Making one reads only the small files, as a start from the cache needs no backbone."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        shipped = shipped_heads(settings.quality), SHIPPED_RELATIONS, SHIPPED_STATISTICS
        chosen = settings.proposal_weights, settings.relation_model, settings.statistics_file
        files = [Path(c).expanduser() if c else s for c, s in zip(chosen, shipped, strict=True)]
        heads_file, self.relations_file, statistics_file = files

        self._heads = heads = load_heads(heads_file)
        if heads.layout.relation_model != file_digest(self.relations_file):
            heads.pairs = None  # its corrections would be wrong for another relation model
        self._relations = load_relation_model(str(self.relations_file), heads.classes)
        self.classes, self.predicates = heads.classes, self._relations.predicates
        reads = {name.partition(".")[0] for name in heads.layout.reads}
        self.folders = {
            name: getattr(settings, checkpoint.setting)
            for name, checkpoint in CHECKPOINTS.items()
            if name in reads or checkpoint is DETR
        }
        """The backbones in use, each with the folder of its weights, or "" for the stock ones."""
        digests = {name: CHECKPOINTS[name].digest(folder) for name, folder in self.folders.items()}

        measured = Statistics.load(statistics_file).ranges
        self.int8_ranges: dict[str, Ranges] | None = None
        """For each backbone. None unless they were measured on these very weights."""
        if measured.keys() >= set(digests.values()):
            self.int8_ranges = {name: measured[digest] for name, digest in digests.items()}

        self.fingerprint = _joined([*digests.values(), *map(file_digest, files)])
        stock = [CHECKPOINTS[name].sha256 for name in digests]
        tuned_for = settings.tuned_for or _joined([*stock, *map(file_digest, shipped)])
        self.tuning_problem = ""
        if tuned_for != self.fingerprint:
            self.tuning_problem = (
                "The thresholds and the calibration were fitted to other weights. `sgg tune` fits "
                f"them anew. To keep them as they are, set tuned_for to {self.fingerprint}."
            )

    def network(self) -> SceneNetwork:
        """A new one, in float32 on the CPU."""
        return SceneNetwork(
            load_detr(self.folders["detr"]),
            load_dinov2(self.folders["dinov2"]) if "dinov2" in self.folders else None,
            deepcopy(self._heads),
            deepcopy(self._relations),
            Statistics.load().appearance_scale,
            self._settings.max_regions,
        ).eval()


def _joined(digests: Iterable[str]) -> str:
    # With a letter first, so that YAML never reads it as a number.
    return "w" + hashlib.sha256("".join(digests).encode()).hexdigest()[:11]
