"""The weights that were fitted together, and the fingerprint that ties them."""

import hashlib
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path

from sgg_perception.config.model import ModelSettings
from sgg_perception.errors import ModelError
from sgg_perception.models.backbone_statistics import SHIPPED_STATISTICS, Ranges, Statistics
from sgg_perception.models.backbone_weights import load_detr, load_dinov2
from sgg_perception.models.heads.head_files import load_heads, shipped_heads
from sgg_perception.models.heads.user_classes import UserClasses
from sgg_perception.models.hub import CHECKPOINTS, DETR, file_digest
from sgg_perception.models.network import SceneNetwork
from sgg_perception.models.relations.predictor import SHIPPED_RELATIONS, load_relation_model


class Bundle:
    """Making one reads only the small files, as a start from the cache needs no backbone."""

    network_class = SceneNetwork

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        shipped = shipped_heads(settings.quality), SHIPPED_RELATIONS, SHIPPED_STATISTICS
        chosen = settings.proposal_weights, settings.relation_model, settings.statistics_file
        files = [Path(c).expanduser() if c else s for c, s in zip(chosen, shipped, strict=True)]
        heads_file, self.relations_file, statistics_file = files

        self.heads = heads = load_heads(heads_file)
        if heads.layout.relation_model != file_digest(self.relations_file):
            heads.pairs = None  # its corrections would be wrong for another relation model
        classes_file = Path(settings.classes_file).expanduser()
        self._user_classes = own = UserClasses.load(classes_file) if settings.classes_file else None
        self.classes = own.classes if own else heads.classes
        self._relations = load_relation_model(str(self.relations_file), self.classes)
        self.predicates = self._relations.predicates
        maps = (*heads.layout.reads, *(own.about.layout.reads if own else ()))
        reads = {name.partition(".")[0] for name in maps}
        self.folders = {
            name: getattr(settings, checkpoint.setting)
            for name, checkpoint in CHECKPOINTS.items()
            if name in reads or checkpoint is DETR
        }
        """The backbones in use, each with the folder of its weights, or "" for the stock ones."""
        digests = {name: CHECKPOINTS[name].digest(folder) for name, folder in self.folders.items()}
        self.digests = digests
        if own and own.about.backbones != digests:
            raise ModelError(f"{classes_file} was trained on other backbone weights: train it anew")
        if own and not heads.layout.second_stage:
            raise ModelError("classes_file cannot be used with proposal_weights of release 0.1")

        measured = Statistics.load(statistics_file).ranges
        self.int8_ranges: dict[str, Ranges] | None = None
        """For each backbone. None unless they were measured on these very weights."""
        if measured.keys() >= set(digests.values()):
            self.int8_ranges = {name: measured[digest] for name, digest in digests.items()}

        shared = self.fingerprint = _joined([*digests.values(), *map(file_digest, files)])
        if own:
            self.fingerprint = _joined([shared, file_digest(classes_file)])
        stock = [CHECKPOINTS[name].sha256 for name in digests]
        tuned_for = settings.tuned_for or _joined([*stock, *map(file_digest, shipped)])
        self.tuning_problem = ""
        if tuned_for not in (shared, self.fingerprint):  # a user's classes bring their calibration
            self.tuning_problem = (
                "The thresholds and the calibration were fitted to other weights. `sgg tune` fits "
                f"them anew. To keep them as they are, set tuned_for to {self.fingerprint}."
            )

    def network(self) -> SceneNetwork:
        """A new one, in float32 on the CPU."""
        return self.network_class(
            load_detr(self.folders["detr"]),
            load_dinov2(self.folders["dinov2"]) if "dinov2" in self.folders else None,
            deepcopy(self.heads),
            deepcopy(self._relations),
            Statistics.load().appearance_scale,
            self._settings.max_regions,
            deepcopy(self._user_classes),
        ).eval()


def _joined(digests: Iterable[str]) -> str:
    # With a letter first, so that YAML never reads it as a number.
    return "w" + hashlib.sha256("".join(digests).encode()).hexdigest()[:11]
