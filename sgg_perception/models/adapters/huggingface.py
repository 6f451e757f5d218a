"""Any Hugging Face object detector, with the shipped relation model on its boxes."""

from pathlib import Path

import torch

from sgg_perception.config.model import ModelSettings
from sgg_perception.errors import ModelError
from sgg_perception.frame import Frame
from sgg_perception.models.protocol import Regions
from sgg_perception.models.relations.predictor import load_relation_model
from sgg_perception.models.runtime.device import choose_device


class HuggingFaceModel:
    """For detectors of DETR's family: queries, each with class logits and a relative box."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.device = choose_device(settings.device)
        name = str(Path(name).expanduser())
        try:
            from transformers import AutoImageProcessor, AutoModelForObjectDetection

            detector = AutoModelForObjectDetection.from_pretrained(name, use_safetensors=True)
            self._processor = AutoImageProcessor.from_pretrained(name)
        except ImportError as error:
            raise ModelError(
                f"hf:{name} needs more packages: pip install transformers timm. "
                + " ".join(str(error).split())
            ) from error
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load hf:{name}: {' '.join(str(error).split())}") from error
        self._detector = detector.eval().to(self.device)
        labels = detector.config.id2label
        self._columns = [column for column in sorted(labels) if labels[column] != "N/A"]
        self.classes = [labels[column] for column in self._columns]
        self._relations = load_relation_model(settings.relation_model, self.classes).to(self.device)
        self.predicates = self._relations.predicates
        self._most = settings.max_regions

    @torch.inference_mode()
    def __call__(self, frame: Frame) -> Regions:
        pixels = frame.rgb.copy()  # The processor warns of read-only arrays, as decoders give.
        inputs = self._processor(pixels, input_data_format="channels_last", return_tensors="pt")
        output = self._detector(**inputs.to(self.device))
        logits = output.logits[0].float()
        if logits.shape[1] > self._detector.config.num_labels:  # a softmax, with "no object" last
            probs = logits.softmax(1)[:, self._columns]
        else:
            # Sigmoids can sum past 1. Capping each by what the likelier ones leave keeps the best.
            ranked, order = logits[:, self._columns].sigmoid().sort(1, descending=True)
            capped = ranked.cumsum(1).clamp(max=1).diff(dim=1, prepend=ranked[:, :1] * 0)
            probs = capped.gather(1, order.argsort(1))
        chosen = probs.amax(1).topk(min(self._most, len(probs))).indices
        size = logits.new_tensor([frame.width, frame.height])
        centre, extent = output.pred_boxes[0, chosen].float().chunk(2, 1)
        boxes = torch.cat([centre - extent / 2, centre + extent / 2], 1) * size.tile(2)
        probs, present = probs[chosen], probs[chosen].sum(1).clamp(min=1e-3)
        predicate_probs = self._relations(boxes[None], size, probs[None], present[None])[0]
        return Regions(boxes, probs, predicate_probs, present, logits[chosen][:, self._columns])
