import pytest
import torch

from sgg_perception.errors import ModelError
from sgg_perception.models.heads.head_files import load_heads, save_heads
from sgg_perception.models.heads.trained import LAYOUTS, Heads
from sgg_perception.models.weights import save_trained


@pytest.mark.parametrize("quality", LAYOUTS)
def test_a_file_says_which_maps_its_heads_read(quality, tmp_path):
    heads = Heads(LAYOUTS[quality])
    save_heads(tmp_path / "heads", heads.layout, heads.state_dict())
    loaded = load_heads(tmp_path / "heads")
    assert tuple(loaded.layout.reads) == heads.layout.reads
    torch.testing.assert_close(loaded.state_dict(), heads.state_dict(), atol=1e-3, rtol=0)


@pytest.mark.parametrize("about", ["{", '{"reads": ["detr.stride8", "vit.block3"]}', "{}"])
def test_a_damaged_file_is_named(about, tmp_path):
    save_trained(tmp_path / "heads", "proposals", {"weight": torch.zeros(1)}, about)
    with pytest.raises(ModelError, match="heads is damaged"):
        load_heads(tmp_path / "heads")
