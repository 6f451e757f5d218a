import copy
import json

import pytest

from sgg_perception.errors import InputError
from sgg_perception.io.annotations import read_annotations, write_annotations

DOCUMENT = {
    "images": [
        {"id": 7, "file_name": "images/a.jpg", "width": 640, "height": 480},
        {"id": 3, "file_name": "b.jpg", "width": 9, "height": 8, "stamp_ns": 1700000000123456789},
    ],
    "categories": [{"id": 5, "name": "café table"}, {"id": 2, "name": "cup"}],
    "annotations": [
        {"id": 40, "image_id": 7, "category_id": 5, "bbox": [10, 200, 600, 250], "iscrowd": 1},
        {"id": 20, "image_id": 7, "category_id": 2, "bbox": [300.5, 150, 50, 70]},
    ],
    "rel_categories": [{"id": 1, "name": "on"}],
    "rel_annotations": [{"image_id": 7, "subject_id": 20, "predicate_id": 1, "object_id": 40}],
}
OUTLINE = [300.5, 150, 350.5, 160, 340, 220]
ROOT_CLASS = {"id": 0, "name": "desks", "supercategory": "none"}
SHARES = {"id": 1, "image_id": 7, "category_id": 2, "bbox": [0.1, 0.5, 0.2, 0.3]}


def save(folder, document, encoding="utf-8"):
    path = folder / "truth.json"
    path.write_text(json.dumps(document, ensure_ascii=False), encoding=encoding)
    return path


def changed(section, index, **fields):
    document = copy.deepcopy(DOCUMENT)
    document[section][index].update(fields)
    return document


def check(annotations, folder):
    first, second = annotations.images
    assert annotations.classes == ("café table", "cup")
    assert annotations.predicates == ("on",)
    assert (first.path.resolve(), first.width, first.height) == (folder / "images/a.jpg", 640, 480)
    assert first.boxes.tolist() == [[10, 200, 610, 450], [300.5, 150, 350.5, 220]]
    assert (first.labels, first.crowd.tolist()) == (["café table", "cup"], [True, False])
    assert first.relations == [(1, "on", 0)]
    assert (first.stamp_ns, second.stamp_ns) == (None, 1700000000123456789)
    assert second.boxes.shape == (0, 4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_what_editors_save(tmp_path, encoding):
    check(read_annotations(save(tmp_path, DOCUMENT, encoding)), tmp_path)


@pytest.mark.parametrize(
    "document",
    [
        changed("annotations", 1, id="20", image_id=7.0, bbox=["300.5", "150", "50", "70"]),
        changed("annotations", 1, iscrowd=None, segmentation=[]),
        changed("images", 0, file_name="images\\a.jpg", width="640"),
        changed("images", 1, stamp_ns="1700000000123456789"),
        changed("categories", 1, name=" cup "),
        changed("categories", 0, name="cafe\u0301\xa0table"),
        changed("annotations", 1, bbox=None, segmentation=[OUTLINE]),
        changed("annotations", 1, bbox=[0, 0, 0, 0], segmentation=OUTLINE),
        changed("annotations", 1, bbox=[290.5, 160, 70, 50], attributes={"rotation": 90.0}),
        changed("annotations", 1, bbox=[290.5, 160, 70, 50], attributes={"rotation": "270"}),
        changed("annotations", 1, attributes={"rotation": 180, "occluded": False}),
        changed("annotations", 1, attributes={"rotation": "left"}),
        changed("annotations", 1, attributes={"rotation": 30}, segmentation=[OUTLINE]),
        changed("annotations", 1, attributes=["red"], segmentation=[[300, 150, 50, 70]]),
        DOCUMENT | {"images": [*DOCUMENT["images"], {"id": 9, "width": None, "height": None}]},
        DOCUMENT
        | {
            "categories": [
                ROOT_CLASS,
                *changed("categories", 1, supercategory="desks")["categories"],
            ]
        },
    ],
)
def test_other_spellings_give_the_same(tmp_path, document):
    check(read_annotations(save(tmp_path, document)), tmp_path)


def test_writing_keeps_everything_and_points_at_the_same_images(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    copy_path = tmp_path / "elsewhere" / "copy.json"
    write_annotations(copy_path, read_annotations(save(tmp_path, DOCUMENT)).images)
    check(read_annotations(copy_path), tmp_path)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (changed("annotations", 1, bbox=[1, 2, 3]), r"annotations\[1\].bbox"),
        (changed("annotations", 1, bbox=[1, 2, -3, 4]), r"annotations\[1\].bbox.*negative"),
        (changed("annotations", 0, bbox=[1, 2, float("nan"), 4]), r"annotations\[0\].*finite"),
        (changed("annotations", 1, category_id=9), r"annotations\[1\].category_id is 9"),
        (changed("annotations", 1, image_id=8), r"annotations\[1\].image_id is 8"),
        (changed("annotations", 1, id=40), r"annotations\[1\]: id 40 is used twice"),
        (changed("annotations", 1, image_id=3), r"rel_annotations\[0\].*not all of one image"),
        (changed("rel_annotations", 0, subject_id=0), r"rel_annotations\[0\].subject_id is 0"),
        (changed("images", 1, stamp_ns=1.7e18), r"images\[1\].stamp_ns.*loses digits"),
        (changed("images", 0, width=0), r"images\[0\].width"),
        (DOCUMENT | {"annotations": [SHARES], "rel_annotations": []}, "must be in pixels"),
        (DOCUMENT | {"sgg_version": 2}, "version 2"),
        (changed("annotations", 1, bbox=[]), r"annotations\[1\] has neither"),
        ({"images": []}, "categories"),
        ([], "expected a COCO object"),
    ],
)
def test_errors_name_the_file_and_record(tmp_path, document, message):
    with pytest.raises(InputError, match=rf"truth\.json: .*{message}"):
        read_annotations(save(tmp_path, document))


def test_a_cut_file_names_the_place(tmp_path):
    path = tmp_path / "cut.json"
    path.write_text('{\n"images": [')
    with pytest.raises(InputError, match=r"not valid JSON.*line 2"):
        read_annotations(path)


def test_reads_the_published_vrd_split(data):
    images = read_annotations(data / "vrd" / "test.json").images
    assert (len(images), sum(len(image.relations) for image in images)) == (1000, 7638)


@pytest.mark.parametrize(
    ("file", "picture"),
    [
        ("annotations/instances_val2017.json", "val2017/b.jpg"),
        ("annotations/instances_default.json", "images/default/b.jpg"),
        ("annotations/instances_default.json", "images/b.jpg"),
        ("annotations/instances_my_set.json", "images/my_set/b.jpg"),
        ("train/_annotations.coco.json", "train/b.jpg"),
        ("labels.json", "data/b.jpg"),
    ],
)
def test_images_are_found_where_labelling_tools_put_them(tmp_path, file, picture):
    for name, text in ((file, json.dumps(DOCUMENT)), (picture, "")):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert read_annotations(tmp_path / file).images[1].path == tmp_path / picture


@pytest.mark.parametrize("track", [{"track_id": 0}, {"attributes": {"track_id": 0}}])
def test_masks_and_tracks_are_read_and_written(tmp_path, track):
    document = changed("annotations", 1, segmentation=[[300, 150, 350, 150, 350, 220, 300, 220]])
    document["annotations"][1] |= track
    write_annotations(tmp_path / "copy.json", read_annotations(save(tmp_path, document)).images)
    image = read_annotations(tmp_path / "copy.json").images[0]
    assert image.mask(0) is None
    assert image.mask(1).sum() == image.mask(1)[150:220, 300:350].sum() == 50 * 70
    assert image.track_ids == {1: 0}


def test_a_bad_mask_is_an_error_only_for_those_who_ask_for_it(tmp_path):
    document = changed("annotations", 1, segmentation={"size": [1, 1], "counts": [1]})
    image = read_annotations(save(tmp_path, document)).images[0]
    with pytest.raises(InputError, match=r"truth\.json: the segmentation of annotation 20"):
        image.mask(1)


def test_a_turned_box_becomes_the_upright_one_round_it(tmp_path):
    document = changed("annotations", 1, bbox=[0, 200, 100, 100], attributes={"rotation": 45})
    box = read_annotations(save(tmp_path, document)).images[0].boxes[1]
    assert box.tolist() == pytest.approx([0, 179.29, 120.71, 320.71], abs=0.01)


@pytest.mark.parametrize(("attributes", "crowd"), [({"occluded": False}, False), ({}, True)])
def test_what_cvats_brush_painted_is_no_crowd(tmp_path, attributes, crowd):
    painted = {"size": [480, 640], "counts": [100, 5, 480 * 640 - 105]}
    document = changed("annotations", 0, segmentation=painted, attributes=attributes)
    assert read_annotations(save(tmp_path, document)).images[0].crowd[0] == crowd
