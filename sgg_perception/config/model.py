"""Settings of the model and of the runtime under it."""

from typing import Literal

from sgg_perception.config.base import Settings, setting


class ModelSettings(Settings):
    """Model"""

    device: str = setting(
        "auto",
        "`auto`, `cpu`, `cuda` or `cuda:N`. Only `auto` falls back to the CPU.",
        pattern=r"^(auto|cpu|cuda(:\d+)?)$",
    )
    model: str = setting(
        "detr",
        "`detr`, `hf:NAME` for a Hugging Face detector, `saved:FOLDER` for an outside model's "
        "outputs, or the dotted name of your own class.",
    )
    quality: Literal["best", "fast"] = setting(
        "best", "`fast` leaves out the second backbone, DINOv2, and finds fewer objects."
    )
    detector_weights: str = setting(
        "", "A folder that holds DETR ResNet-50's `model.safetensors`. Empty downloads it once."
    )
    dinov2_weights: str = setting(
        "", "A folder that holds DINOv2-S's `model.safetensors`. Empty downloads it once."
    )
    proposal_weights: str = setting(
        "", "A file from `sgg train proposals`. Empty uses the shipped one."
    )
    classes_file: str = setting(
        "", "A file from `sgg train classes`, whose classes are found as well as the shipped ones."
    )
    relation_model: str = setting(
        "", "A file from `sgg train relations`. Empty uses the shipped one."
    )
    statistics_file: str = setting(
        "",
        "A file from `sgg train statistics`, which int8 needs for other backbone weights. "
        "Empty uses the shipped one.",
    )
    tuned_for: str = setting(
        "",
        "The fingerprint of the weights that the thresholds and the calibration were fitted to, "
        "as `sgg tune` writes it. Empty means the shipped weights.",
    )
    runtime: Literal["auto", "torch", "onnx", "openvino"] = setting(
        "auto",
        "What runs the network. `auto` takes torch on a GPU, and the fastest that is installed "
        "on a CPU. `onnx` is ONNX Runtime, with TensorRT or CUDA where it has them.",
    )
    precision: Literal["auto", "fp32", "fp16", "bf16", "int8"] = setting(
        "auto", "Arithmetic of the network. `auto` takes the fastest that the device does natively."
    )
    image_size: int = setting(
        640,
        "The long side of the image as the network sees it, in pixels. It is at least 224.",
        ge=128,
        le=1600,
    )
    max_regions: int = setting(
        32, "Regions weighed in each frame, and so the most objects seen at once.", ge=2, le=128
    )
    threads: int = setting(
        0,
        "CPU threads for inference. 0 uses the cores that other programs leave free.",
        ge=0,
        le=256,
    )
    parameters_version: int = setting(1, "The format of a parameter file.", ge=1, le=1)
