"""A small ray caster: scenes of known geometry, drawn without any of the package's own geometry."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from sgg_perception.frame import Frame, Intrinsics
from sgg_perception.graph import Node, SceneGraph


@dataclass(frozen=True)
class Thing:
    """A block or a ball in a z-up world. One without a label is never detected."""

    label: str
    centre: tuple
    size: tuple
    colour: tuple = (128, 128, 128)
    ball: bool = False
    score: float = 0.95
    parts: tuple = ()
    """Blocks that it is made of, in place of the one that `centre` and `size` give."""

    @property
    def low(self):
        return np.subtract(self.centre, np.divide(self.size, 2))

    @property
    def high(self):
        return np.add(self.centre, np.divide(self.size, 2))

    def distances(self, eye, rays):
        if self.parts:
            return np.min([part.distances(eye, rays) for part in self.parts], 0)
        if self.ball:
            offset = eye - self.centre
            a, b = (rays * rays).sum(-1), rays @ offset
            root = b * b - a * (offset @ offset - (self.size[0] / 2) ** 2)
            hit = (-b - np.sqrt(root.clip(min=0))) / a
            return np.where((root > 0) & (hit > 0), hit, np.inf)
        enter, leave = -np.inf, np.inf
        for axis in range(3):
            ends = [(side[axis] - eye[axis]) / rays[..., axis] for side in (self.low, self.high)]
            enter, leave = (
                np.maximum(enter, np.minimum(*ends)),
                np.minimum(leave, np.maximum(*ends)),
            )
        return np.where((enter < leave) & (enter > 0), enter, np.inf)


FLOOR = Thing("", (0, 0, -0.05), (12, 12, 0.1), (110, 100, 90))
WALL = Thing("", (0, 3.05, 1.5), (12, 0.1, 3), (190, 190, 180))
TABLE_HEIGHT = 0.75


def table(label="dining table", centre=(0, 1.5), size=(1.4, 0.8)):
    return Thing(label, (*centre, TABLE_HEIGHT - 0.02), (*size, 0.04), (150, 110, 70))


def standing(label, x, y, size=(0.09, 0.09, 0.12), base=TABLE_HEIGHT, **rest):
    return Thing(label, (x, y, base + size[2] / 2), size, **{"colour": (220, 30, 30), **rest})


def assembled(label, *blocks, **rest):
    """One thing from several blocks, each given as its centre and size."""
    parts = tuple(Thing("", centre, size) for centre, size in blocks)
    low, high = np.min([p.low for p in parts], 0), np.max([p.high for p in parts], 0)
    return Thing(label, tuple((low + high) / 2), tuple(high - low), parts=parts, **rest)


def chair(x, y, back=-1):
    """Its back is on the side of its seat that `back` points to, along y."""
    legs = [
        ((x + i, y + j, 0.22), (0.04, 0.04, 0.44)) for i in (-0.18, 0.18) for j in (-0.18, 0.18)
    ]
    rest = (x, y + 0.19 * back, 0.7), (0.4, 0.03, 0.46)
    return assembled("chair", ((x, y, 0.45), (0.4, 0.4, 0.04)), rest, *legs, colour=(60, 60, 160))


def rod(x, y, length=0.3, slope=1.0):
    """A long, thin thing that lies aslant on the table, and fills little of its box."""
    steps = np.linspace(-0.5, 0.5, 12) * length / np.hypot(1, slope)
    blocks = [((x + s, y + s * slope, TABLE_HEIGHT + 0.015), (0.03,) * 3) for s in steps]
    return assembled("unknown", *blocks, colour=(230, 200, 30))


@dataclass
class View:
    """A rendered frame, what a perfect detector makes of it, and the truth."""

    frame: Frame
    seen: SceneGraph
    things: dict = field(default_factory=dict)
    """Detection id -> thing."""
    extents: dict = field(default_factory=dict)
    """Detection id -> the low and high corner of its visible points, in the world."""
    points: dict = field(default_factory=dict)
    pixels: dict = field(default_factory=dict)

    def with_masks(self, side=28):
        """As a model that outlines each object would see it."""
        nodes = []
        for node in self.seen.nodes:
            x0, y0, x1, y1 = map(round, node.box)
            crop = self.pixels[node.id][y0:y1, x0:x1].astype(np.float32)
            soft_mask = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
            nodes.append(replace(node, soft_mask=soft_mask))
        return replace(self, seen=replace(self.seen, nodes=tuple(nodes)))

    def at(self, seconds, stream="camera", **changes):
        """The detections and the frame, stamped."""
        stamp_ns = round(seconds * 1e9)
        frame = replace(self.frame, stamp_ns=stamp_ns, stream=stream, **changes)
        return replace(self.seen, stamp_ns=stamp_ns), frame


def render(things, eye=(0, 0.2, 1.4), target=(0, 1.5, 0.8), width=320, noise=0, holes=0, seed=0):
    """`noise` is the depth's standard deviation at 1 m, and grows with the square of depth."""
    height, focal = width * 3 // 4, width * 0.82
    eye = np.array(eye, float)
    ahead = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(ahead, (0, 0, 1)) / np.linalg.norm(np.cross(ahead, (0, 0, 1)))
    down = np.cross(ahead, right)
    cx, cy = (width - 1) / 2, (height - 1) / 2
    v, u = np.mgrid[:height, :width]
    rays = ahead + (u - cx)[..., None] / focal * right + (v - cy)[..., None] / focal * down + 1e-12

    distances = np.array([thing.distances(eye, rays) for thing in things])
    hit = np.isfinite(distances.min(0))
    depth = np.where(hit, distances.min(0), 0)
    owner = np.where(hit, distances.argmin(0), -1)
    world = eye + rays * depth[..., None]

    # Tiles of uneven brightness, fixed to the world, give the picture something to follow.
    tiles = np.floor(world * 6 + 0.37) @ (12.9898, 78.233, 37.719)
    shade = 0.85 + 0.3 * (np.sin(tiles) * 43758.5453 % 1)
    plain = np.array([thing.label != "" and max(thing.size) < 0.5 for thing in things])[owner]
    colours = np.array([thing.colour for thing in things])[owner] * hit[..., None]
    rgb = (colours * np.where(plain, 1, shade)[..., None]).clip(0, 255).astype(np.uint8)

    random = np.random.default_rng(seed)
    depth = depth + random.normal(size=depth.shape) * noise * depth**2
    blotches = random.random((height // 4 + 1, width // 4 + 1)) < holes
    depth[blotches[v // 4, u // 4]] = 0
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, down, ahead, eye])
    frame = Frame(
        rgb,
        frame_id="camera_optical",
        depth=depth.astype(np.float32),
        intrinsics=Intrinsics(focal, focal, cx, cy),
        pose=pose,
        pose_frame="map",
    )

    view, nodes = View(frame, None), []
    for index, thing in enumerate(things):
        mask = owner == index
        if thing.label and mask.sum() >= 20:
            box = u[mask].min(), v[mask].min(), u[mask].max() + 1, v[mask].max() + 1
            unknown = thing.label == "unknown"
            nodes.append(Node(index, thing.label, thing.score, tuple(map(float, box)), unknown))
            view.things[index], view.points[index] = thing, world[mask]
            view.pixels[index] = mask
            view.extents[index] = world[mask].min(0), world[mask].max(0)
    view.seen = SceneGraph(width, height, tuple(nodes), frame_id=frame.frame_id)
    return view
