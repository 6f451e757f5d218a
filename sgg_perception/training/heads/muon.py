"""The Muon optimiser (Jordan et al. 2024), which learns more than Adam from a short run."""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.92
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # its repeats take every singular value close to 1
_REPEATS = 4
_ADAM_STEP = 0.2  # the usual size of an element of Adam's update, so that both share a rate


class Muon:
    """For matrices and convolution kernels."""

    def __init__(self, weights: Iterable[Tensor], decay: float, dtype: torch.dtype) -> None:
        self._velocities = {weight: torch.zeros_like(weight) for weight in weights}
        self._decay, self._dtype = decay, dtype

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, velocity in self._velocities.items():
            if weight.grad is not None:
                velocity.lerp_(weight.grad, 1 - _MOMENTUM)
                ahead = weight.grad.lerp(velocity, _MOMENTUM).to(self._dtype).flatten(1)
                size = _ADAM_STEP * max(ahead.shape) ** 0.5
                weight.mul_(1 - rate * self._decay)
                weight.sub_(_orthogonal(ahead).reshape(weight.shape), alpha=rate * size)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_REPEATS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
