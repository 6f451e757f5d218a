"""How long the pipeline takes, from a `uint8` array to the finished graph."""

import resource
from collections.abc import Sequence
from itertools import cycle, islice
from time import perf_counter
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from sgg_perception.models.runtime.threads import thread_limit
from sgg_perception.pipeline import Pipeline

_WARM_UP = 5


def time_pipeline(
    pipeline: Pipeline, images: Sequence[NDArray[np.uint8]], frames: int
) -> dict[str, Any]:
    for image in islice(cycle(images), max(_WARM_UP, len(images))):
        pipeline(image)
    totals, stages, nodes = [], [], []
    for image in islice(cycle(images), frames):
        start = perf_counter()
        graph = pipeline(image)
        totals.append((perf_counter() - start) * 1e3)
        stages.append(pipeline.timings)
        nodes.append(len(graph.nodes))
    result = {
        "device": pipeline.device,
        "threads": pipeline.config.threads or thread_limit(),
        "median_nodes": float(np.median(nodes)),
        "median_ms": float(np.median(totals)),
        "p99_ms": float(np.percentile(totals, 99)),
        **{f"{name}_ms": float(np.median([one[name] for one in stages])) for name in stages[0]},
        "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
    }
    if torch.cuda.is_initialized():
        devices = range(torch.cuda.device_count())
        result["peak_gpu_memory_mb"] = sum(map(torch.cuda.max_memory_reserved, devices)) / 1e6
    return result
