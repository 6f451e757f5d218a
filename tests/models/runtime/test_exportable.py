import pytest
import torch
from torch.nn import functional

from sgg_perception.models.runtime.exportable import Exportable

CELL = torch.nn.GRUCell(6, 6)
CALLS = {
    "argsort": lambda x: x.argsort(dim=1, stable=True),
    "chunk": lambda x: x.chunk(2, -1),
    "gru": lambda x: CELL(x[0], x[1]),
    "pool": lambda x: functional.max_pool2d(x, 3, 1, 1),
    "attention": lambda x: functional.scaled_dot_product_attention(x[None], x[None], x[None]),
    "half attention": lambda x: functional.scaled_dot_product_attention(*[x[None].half()] * 3),
    "matmul": lambda x: x.bfloat16() @ x.bfloat16().mT,
    "shapes": lambda x: x.tile(2).unflatten(-1, (-1, 3)).diff(),
    "samples": lambda x: functional.grid_sample(
        x.repeat(4, 1, 1)[None] * torch.arange(8.0)[:, None, None],
        x.view(1, 4, 6, 2),  # a third of these lie off the grid
        align_corners=False,
    ),
    "addcmul": lambda x: torch.addcmul(x, x + 1, x + 2),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_stand_in_gives_what_torchs_own_call_gives(call):
    values = torch.randn(2, 4, 6, generator=torch.Generator().manual_seed(0))
    with Exportable():
        got = call(values)
    torch.testing.assert_close(got, call(values), atol=5e-3, rtol=1e-2)
