"""Contact sheets of what is said to be on what. The subject is yellow, and its supporter blue."""

from collections import Counter

import cv2
import numpy as np
from PIL import Image

TILE, COLUMNS = 192, 8


class SupportSheet:
    def __init__(self):
        self._frames, self._pairs, self._objects = Counter(), {}, {}
        """The frames of each pair of nodes; the best tile of each pair, and of each object."""

    def take(self, frame, graph, world, camera):
        nodes = {node.id: node for node in graph.nodes}
        for edge in graph.edges:
            if (edge.basis, edge.predicate) == ("metric", "on"):
                key = graph.epoch, edge.subject, edge.object
                self._frames[key] += 1
                _keep_best(self._pairs, key, frame.rgb, nodes[edge.subject], nodes[edge.object])
        for node in graph.nodes:
            if node.visible and (found := world.object_of(camera, node.id)):
                _keep_best(self._objects, found.id, frame.rgb, node)

    def save(self, folder, name, world):
        folder.mkdir(parents=True, exist_ok=True)
        pairs = [
            (tile, f"x{self._frames[key]} {text}") for key, (_, tile, text) in self._pairs.items()
        ]
        _save(folder / f"{name}_graph.png", pairs)
        objects = [
            (self._objects[each.id][1], f"on {world.get(each.on).label} {each.on}")
            for each in world.state().objects
            if each.on and each.id in self._objects
        ]
        _save(folder / f"{name}_world.png", objects)
        edges = self._frames.total()
        print(f"  on: {len(objects)} in the world; {len(pairs)} pairs of nodes, {edges} edges")


def _keep_best(tiles, key, rgb, subject, supporter=None):
    low, high = np.reshape(subject.box, (2, 2))
    worth = subject.visible, not supporter or supporter.visible, (high - low).prod()
    if key in tiles and worth <= tiles[key][0]:
        return
    scale = TILE / max(2 * (high - low).max(), rgb.shape[1] / 3)
    shift = TILE / 2 - scale * (low + high) / 2
    tile = cv2.warpAffine(rgb, np.column_stack([scale * np.eye(2), shift]), (TILE, TILE))
    for node, colour in (supporter, (0, 160, 255)), (subject, (255, 255, 0)):
        if node and node.visible:
            corners = (scale * np.reshape(node.box, (2, 2)) + shift).astype(int).tolist()
            cv2.rectangle(tile, *corners, colour, 1)
    tiles[key] = worth, tile, " / ".join(n.label[:7] for n in (subject, supporter) if n)


def _save(path, captioned):
    sheet = np.zeros((TILE * (len(captioned) // COLUMNS + 1), TILE * COLUMNS, 3), np.uint8)
    for number, (tile, text) in enumerate(captioned):
        y, x = (TILE * place for place in divmod(number, COLUMNS))
        sheet[y : y + TILE, x : x + TILE] = tile
        sheet[y : y + 16, x : x + TILE] = 0
        cv2.putText(sheet, f"{number}: {text}", (x, y + 12), 0, 0.4, (255, 255, 255))
    Image.fromarray(sheet).save(path)
