#!/usr/bin/env python3
"""Plays a bag of photographs into the real node, with the example planner listening.

Then it builds a world from a stereo pair.
Its arguments are settings, as in `make demo SET="runtime:=onnx quality:=fast"`.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from planner import Planner
from skimage import data
from stereo_world import build_world

from sgg_perception.config import Config
from sgg_perception.config.files import load_config
from sgg_perception.errors import SggError
from sgg_perception.io.bags import BagWriter, typestore
from sgg_perception.io.messages import image_to_message
from sgg_perception.planning.formats import to_sentences
from sgg_perception.ros.harness import Harness
from sgg_perception.ros.message_types import TYPES
from sgg_perception.ros.process import NodeProcess, stay_on_this_machine
from sgg_perception.ros.replay import replay
from sgg_perception.sensors.encodings import decode_image
from sgg_perception.sensors.stamps import stamp_to_ns

OUT = Path("out/demo")
PHOTOGRAPHS = {
    "coffee": data.coffee,
    "astronaut": data.astronaut,
    "motorcycle": lambda: data.stereo_motorcycle()[0],
    "cat": data.chelsea,
}
FRAMES_EACH, PAN_PIXELS, FRAME_NS, PAUSE_NS = 3, 4, 100_000_000, 3_000_000_000


class CountingPlanner(Planner):
    """Lets the demo wait until the planner has caught up."""

    events = 0

    def on_event(self, event):
        super().on_event(event)
        self.events += 1


def make_bag(path):
    """A short pan across each photograph. Returns the names, by the stamps of their last frames."""
    stamp_ns, names = 0, {}
    with BagWriter(path) as bag:
        for name, load in PHOTOGRAPHS.items():
            photograph = load()
            width = photograph.shape[1] - FRAMES_EACH * PAN_PIXELS
            stamp_ns += PAUSE_NS
            for left in range(0, FRAMES_EACH * PAN_PIXELS, PAN_PIXELS):
                stamp_ns += FRAME_NS
                view = photograph[:, left : left + width]
                image = image_to_message(view, stamp_ns, "camera", typestore().types, jpeg=True)
                bag.write("/camera/image_raw/compressed", image, stamp_ns)
            names[stamp_ns] = name
    return names


def play(bag, names, assignments):
    settings = load_config(None, assignments).model_dump(exclude_unset=True)
    with NodeProcess(settings) as process, Harness(process) as harness:
        planner, overlays, events = CountingPlanner(namespace=harness.namespace), {}, 0
        harness.add_node(planner)
        harness.node.create_subscription(
            TYPES["sensor_msgs/msg/Image"],
            "scene_graph/image",
            lambda image: overlays.update({stamp_to_ns(image.header.stamp): image}),
            1,
        )
        for reply in replay(harness, bag, Config()):
            if isinstance(reply, SggError):
                raise reply
            graph = reply.graph
            events += len(graph.events)
            harness.wait_until(lambda g=graph: g.stamp_ns in overlays, "the annotated image")
            harness.wait_until(lambda n=events: planner.events == n, "the planner")
            if name := names.get(graph.stamp_ns):
                picture = OUT / f"{name}.png"
                Image.fromarray(decode_image(overlays[graph.stamp_ns], 64)).save(picture)
                print(f"{picture}: nodes {len(graph.nodes)}, edges {len(graph.edges)}")
                relations = to_sentences(graph)[len(graph.nodes) :]
                print("".join(f"  {sentence}\n" for sentence in relations[:3]))
        planner.scene.close()


def main():
    stay_on_this_machine()
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    bag, report = OUT / "photographs", OUT / "report.html"
    names = make_bag(bag)
    print(f"Playing {bag} into sgg_node. The first run downloads the weights (255 MB).\n")
    assignments = [f"taught_file={OUT / 'taught.json'}", *sys.argv[1:]]
    play(bag, names, assignments)

    print("The same bag again, offline:", flush=True)
    options = (f"--set={assignment}" for assignment in assignments)
    subprocess.run(["sgg", "run", bag, "--report", report, *options], check=True)

    print("\nA world, from the depth of a stereo pair:", flush=True)
    world = OUT / "garage.world"
    build_world(world, load_config(None, assignments))
    subprocess.run(["sgg", "world", "show", world, "--picture", OUT / "world.png"], check=True)
    print(f"\nPictures are in {OUT}. Open the report: {report.resolve().as_uri()}")


if __name__ == "__main__":
    try:
        main()
    except SggError as error:
        sys.exit(str(error))
