"""Tiny detectors with random weights: the subject is how their outputs are read."""

import numpy as np
import pytest
import torch

from sgg_perception import Config, Frame, Pipeline
from sgg_perception.errors import ModelError

transformers = pytest.importorskip("transformers")
LABELS = {"id2label": {0: "cup", 1: "dining table", 2: "forklift"}}
IMAGE = np.random.default_rng(0).integers(256, size=(90, 120, 3), dtype=np.uint8)
IMAGE.flags.writeable = False  # as a decoded file is
SIZE = {"height": 64, "width": 64}


def yolos():
    small = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.YolosConfig(
        image_size=[64, 64], num_detection_tokens=8, **small, **LABELS
    )
    return transformers.YolosForObjectDetection(config), "YolosImageProcessor"


def rt_detr():
    backbone = transformers.RTDetrResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16, 24, 32], depths=[1] * 4, out_indices=[2, 3, 4]
    )
    config = transformers.RTDetrConfig(
        backbone_config=backbone,
        encoder_in_channels=[16, 24, 32],
        decoder_layers=1,
        num_queries=8,
        **LABELS,
    )
    model = transformers.RTDetrForObjectDetection(config)
    with torch.no_grad():  # sigmoids that sum past 1
        model.model.decoder.class_embed[0].bias.copy_(torch.tensor([2.0, 1.0, 0.0]))
    return model, "RTDetrImageProcessor"


@pytest.mark.filterwarnings("error:.*not writable")
@pytest.mark.parametrize("build", [yolos, rt_detr])
def test_regions_agree_with_the_library_s_own_post_processing(build, tmp_path):
    torch.manual_seed(0)
    detector, processor_name = build()
    processor = getattr(transformers, processor_name)(size=SIZE)
    detector.eval().save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    with torch.no_grad():
        output = detector(**processor(IMAGE.copy(), return_tensors="pt"))
    (expected,) = processor.post_process_object_detection(output, 0, [IMAGE.shape[:2]])
    top = expected["scores"].argmax()

    pipeline = Pipeline(Config(model=f"hf:{tmp_path}", device="cpu"))
    regions = pipeline.model(Frame(IMAGE))
    torch.testing.assert_close(
        regions.class_probs[0, expected["labels"][top]], expected["scores"][top]
    )
    assert (regions.boxes - expected["boxes"][top]).abs().amax(1).min() < 1e-3
    assert regions.class_probs.sum(1).max() <= 1 + 1e-6
    assert len(pipeline.candidates(IMAGE).nodes) == 8


def test_a_folder_without_a_detector_is_named(tmp_path):
    with pytest.raises(ModelError, match=f"cannot load hf:{tmp_path}"):
        Pipeline(Config(model=f"hf:{tmp_path}"))
