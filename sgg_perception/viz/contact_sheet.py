"""Numbered small pictures on one page."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageOps

from sgg_perception.viz.canvas import INK, WHITE, Pixels, Point, make_tag

_TILE, _GAP, _ACROSS, _TITLE = 200, 6, 4, 44
_FRAME = 255, 176, 32


def contact_sheet(title: str, pictures: Sequence[tuple[Pixels, Point]]) -> Image.Image:
    """Each picture comes with two corners of a box to draw, as shares of its sides."""
    step, rows = _TILE + _GAP, -(-len(pictures) // _ACROSS)
    sheet = Image.new("RGB", (_ACROSS * step + _GAP, rows * step + _TITLE), INK)

    def write(text: str, size: int, corner: tuple[int, int]) -> None:
        sheet.paste(Image.fromarray(make_tag(text, "", size, WHITE, INK).pixels), corner)

    write(title, 20, (0, _GAP))
    for number, (rgb, corners) in enumerate(pictures):
        tile = ImageOps.contain(Image.fromarray(rgb), (_TILE, _TILE))
        box = (corners * tile.size).ravel().tolist()
        ImageDraw.Draw(tile).rectangle(box, outline=_FRAME, width=2)
        corner = _GAP + number % _ACROSS * step, _TITLE + number // _ACROSS * step
        sheet.paste(ImageOps.pad(tile, (_TILE, _TILE), color=INK), corner)
        write(str(number + 1), 15, corner)
    return sheet
