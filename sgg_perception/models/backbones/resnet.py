"""DETR's ResNet-50 backbone, with batch norm folded into the convolutions."""

import torch
from torch import Tensor, nn

# ImageNet's, for values in 0-255.
PIXEL_MEAN = (123.675, 116.28, 103.53)
PIXEL_STD = (58.395, 57.12, 57.375)


class Conv(nn.Conv2d):
    """A convolution, a skip connection and a ReLU as one unit, which a runtime can fuse."""

    bias: Tensor

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int,
        stride: int = 1,
        dilation: int = 1,
        relu: bool = True,
    ) -> None:
        super().__init__(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation)
        self.relu = relu

    def forward(self, features: Tensor, skip: Tensor | None = None) -> Tensor:
        result = super().forward(features)
        if skip is not None:
            result += skip
        return result.relu_() if self.relu else result


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = Conv(inputs, width, 1)
        self.conv2 = Conv(width, width, 3, stride)
        self.conv3 = Conv(width, 4 * width, 1)
        self.downsample = (
            nn.Identity() if inputs == 4 * width else Conv(inputs, 4 * width, 1, stride, relu=False)
        )

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.conv3(self.conv2(self.conv1(features)), self.downsample(features))
        return result


def _stage(inputs: int, width: int, blocks: int, stride: int) -> nn.Sequential:
    rest = (Bottleneck(4 * width, width, 1) for _ in range(blocks - 1))
    return nn.Sequential(Bottleneck(inputs, width, stride), *rest)


class Stem(nn.Module):
    """The first convolution, on pixels in 0-255. Its weights hold the division by the std."""

    mean: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.conv = Conv(3, 64, 7, 2)
        mean = torch.tensor(PIXEL_MEAN, device="cpu")
        self.register_buffer("mean", mean[:, None, None], persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        result: Tensor = self.conv((images - self.mean).to(self.conv.weight.dtype))
        return result


class ResNet50(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Stem()
        self.pool = nn.MaxPool2d(3, 2, 1)
        self.layer1 = _stage(64, 64, 3, 1)
        self.layer2 = _stage(256, 128, 4, 2)
        self.layer3 = _stage(512, 256, 6, 2)
        self.layer4 = _stage(1024, 512, 3, 2)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The maps at strides 8, 16 and 32."""
        fine = self.layer2(self.layer1(self.pool(self.stem(images))))
        middle = self.layer3(fine)
        return fine, middle, self.layer4(middle)
