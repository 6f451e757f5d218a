"""Between bags and annotation files."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from sgg_perception.boxes import node_boxes
from sgg_perception.errors import InputError
from sgg_perception.graph import SceneGraph
from sgg_perception.io.annotations import AnnotatedImage, read_annotations, write_annotations
from sgg_perception.io.bags import typestore
from sgg_perception.io.inputs import read_annotated
from sgg_perception.io.messages import image_to_message
from sgg_perception.offline.destinations import (
    PACKED_TOPIC,
    check_annotations,
    check_bag,
    check_folder,
    not_ours,
    refuse_to_replace,
)
from sgg_perception.offline.job import Job
from sgg_perception.offline.runner import watched
from sgg_perception.offline.sinks import PictureNames, new_bag
from sgg_perception.offline.summary import Summary
from sgg_perception.prefetch import in_parallel
from sgg_perception.saving import naming, save
from sgg_perception.sensors.assembler import PHOTOGRAPH
from sgg_perception.viz.style import is_statement

_SPACING_NS = 1_000_000_000


def pack(annotations: Path, bag: Path, max_megapixels: float, force: bool) -> tuple[Summary, Path]:
    """Annotated images as a bag, and beside it the same annotations keyed by stamp."""
    original = read_annotations(annotations)
    images, keyed = original.images, Path(f"{bag}.json")
    read = [annotations, *(image.path for image in images)]
    check_bag(bag, read, force)
    check_annotations(keyed, read, force)
    if missing := [image.path for image in images if not image.path.is_file()]:
        raise InputError(f"{missing[0]} is missing, as are {len(missing)} of the images in all")
    if not images:
        raise InputError(f"{annotations}: it lists no images")

    summary, packed = Summary(), []
    frames = in_parallel(lambda image: read_annotated(image, max_megapixels), images)
    with new_bag(bag) as writer, summary.noting_interrupt():
        for number, (image, frame) in enumerate(frames, 1):
            try:
                rgb = frame.result().rgb
            except InputError as error:
                summary.complain(str(error))
                continue
            stamp_ns = number * _SPACING_NS
            message = image_to_message(rgb, stamp_ns, PHOTOGRAPH, typestore().types)
            with naming(bag):
                writer.write(PACKED_TOPIC, message, stamp_ns)
            packed.append(replace(image, stamp_ns=stamp_ns))
    write_annotations(keyed, packed, like=original)
    summary.frames = len(packed)
    return summary, keyed


def export(job: Job, folder: Path, force: bool) -> tuple[Summary, Path]:
    """A recording's frames as pictures, with the pipeline's graphs as annotations to correct."""
    annotations, pictures = folder / "annotations.json", folder / "images"
    check_annotations(annotations, [item.path for item in job.inputs], force)
    check_folder(pictures)
    if any(item.path.resolve().is_relative_to(pictures.resolve()) for item in job.inputs):
        raise InputError(f"{pictures} holds an input, and is never written over")
    if any(pictures.glob("*.jpg")):
        if not annotations.exists():
            raise not_ours(pictures, "holds pictures that are not known to be an export")
        refuse_to_replace(pictures, force)

    summary, name, images = Summary(), PictureNames(), []
    stamped = all(item.kind != "photo" for item in job.inputs)
    with watched(job, summary) as results:
        for result in results:
            path = pictures / f"{name(result.frame)}.jpg"
            jpeg = BytesIO()  # Pillow overlooks a write that a full disk cuts short.
            Image.fromarray(result.frame.rgb).save(jpeg, "JPEG", quality=95)
            save(path, jpeg.getvalue())
            images.append(_as_annotation(result.graph, path, stamped))
        if images:
            write_annotations(annotations, images)
    return summary, annotations


def _as_annotation(graph: SceneGraph, path: Path, stamped: bool) -> AnnotatedImage:
    """Without directions and distances, which follow from the boxes and need no correcting."""
    nodes = [node for node in graph.nodes if node.visible]
    index = {node.id: number for number, node in enumerate(nodes)}
    relations = [
        (index[edge.subject], edge.predicate, index[edge.object])
        for edge in graph.edges
        if is_statement(edge) and edge.subject in index and edge.object in index
    ]
    return AnnotatedImage(
        path=path,
        width=graph.width,
        height=graph.height,
        boxes=node_boxes(nodes),
        labels=[node.label for node in nodes],
        crowd=np.zeros(len(nodes), bool),
        relations=list(dict.fromkeys(relations)),
        stamp_ns=graph.stamp_ns if stamped else None,
    )
