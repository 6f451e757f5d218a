import pytest
from pydantic import BaseModel, ValidationError

from sgg_perception.errors import validation_text


class Image(BaseModel):
    id: int | str = 0
    size: tuple[int, int]


class File(BaseModel):
    images: list[Image]


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ('{"images": [{}]}', "images[0].size is missing", "missing"),
        ('{"images": [{"size": [1]}]}', "images[0].size is incomplete", "incomplete"),
        ('{"images": [{"id": [], "size": [1, 2]}]}', "images[0].id cannot be []", "integer"),
        ('{"images": [{}, {}, {}, {}, {}, {}, {}]}', "images[0].size is missing; ", "(and 2 more)"),
        ('{"images": [', "Invalid JSON", "column 12"),
    ],
)
def test_a_refusal_names_each_place_once(text, start, end):
    with pytest.raises(ValidationError) as caught:
        File.model_validate_json(text)
    said = validation_text(caught.value)
    assert said.startswith(start) and said.endswith(end)
