"""Random training views of a user's pictures, for a run too short to waste any."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sgg_perception.training.classes.labelled_photos import on_its_side
from sgg_perception.training.heads.clutter import paste_objects, turned
from sgg_perception.training.heads.labels import OTHER_OBJECT, Label
from sgg_perception.training.heads.photos import Photo
from sgg_perception.training.heads.rendered_objects import Sprite, render_solid
from sgg_perception.training.heads.views import Views, through_camera

WIDTH, HEIGHT = 512, 384
_BARE, _PASTED, _STRANGERS, _TURNED = 0.1, 0.5, 0.15, 0.25  # shares


class ClassViews(Views):
    """Each shows nearly a whole picture, and rare classes are shown more than their share."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        super().__init__(photos)
        names = [set(photo.labels[:, 1].tolist()) for photo in photos]
        pictures = Counter(name for own in names for name in own)
        rarest = [min(map(pictures.__getitem__, own), default=len(photos)) for own in names]
        worth = np.sqrt(self._chances / np.sqrt(rarest))
        self._chances = worth / worth.sum()
        by_class = defaultdict(list)
        for sprite, label in self._cut_outs:
            by_class[label.name].append((sprite, label))
        self._by_class = list(by_class.values())
        sides = [
            np.ptp(photo.boxes.reshape(-1, 2, 2), axis=1).max(1) / max(photo.owners.shape)
            for photo in photos
        ]
        self._largest = WIDTH * float(np.quantile(np.concatenate(sides), 0.9).clip(0.1, 0.9))

    def draw(self, rng: np.random.Generator) -> Photo:
        self._rng = rng
        bare = rng.random() < _BARE
        view = self._bare(WIDTH, HEIGHT) if bare else self._crop(WIDTH, HEIGHT, zoom=0.8)
        if bare or rng.random() < (_PASTED if self._by_class else _STRANGERS):
            view = paste_objects(rng, view, self._sprite, self._largest)
        if rng.random() < _TURNED:  # few sets show each object lying every way
            for _ in range(rng.choice([1, 3])):
                view = on_its_side(view)
        rgb = through_camera(rng, np.ascontiguousarray(view.rgb))
        return view._replace(rgb=rgb, owners=np.ascontiguousarray(view.owners))

    def _sprite(self, size: float, pitch: float) -> tuple[Sprite, Label]:
        rng = self._rng
        if not self._by_class or rng.random() < _STRANGERS:
            return render_solid(rng, size, pitch, self._patch), OTHER_OBJECT
        weights = np.sqrt(list(map(len, self._by_class)))
        own = self._by_class[rng.choice(len(weights), p=weights / weights.sum())]
        sprite, label = own[rng.integers(len(own))]
        size = (size * self._largest) ** 0.5 / 1.2  # what is tiny teaches no name
        return turned(
            sprite, size, rng.uniform(0, 360) if pitch > 0.4 else rng.normal(0, 10)
        ), label
