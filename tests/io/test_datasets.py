"""One labelled picture, in the layouts that CVAT, Label Studio and Roboflow export."""

import json

import numpy as np
import pytest
from PIL import Image

from sgg_perception.errors import InputError
from sgg_perception.io.datasets import read_split, read_splits

PICTURE = object()
BOX = [20, 10, 60, 40]
YOLO = "1 0.2 0.25 0.2 0.3\n"
NAMES = "plug\nhex key\n"


def voc(more="", filename="a.jpg", size="<size><width>200</width><height>100</height></size>"):
    sides = "<xmin>20</xmin><xmax>60.0</xmax><ymin>10</ymin><ymax>40</ymax>"
    one = f"<object><name>hex key</name><bndbox>{sides}</bndbox>{more}</object>"
    return f"<annotation><filename>{filename}</filename>{size}{one}</annotation>"


def coco(name="a.jpg"):
    return json.dumps(
        {
            "images": [{"id": 1, "file_name": name, "width": 200, "height": 100}],
            "categories": [{"id": 1, "name": "hex key"}],
            "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [20, 10, 40, 30]}],
        }
    )


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is PICTURE:
            Image.new("RGB", (200, 100)).save(folder / name)
        else:
            (folder / name).write_text(content)
    return folder


FLAT_YOLO = {"classes.txt": NAMES, "images/a.jpg": PICTURE, "labels/a.txt": YOLO}
EXPORTS = {
    "CVAT COCO": {"annotations/instances_default.json": coco(), "images/default/a.jpg": PICTURE},
    "CVAT YOLO 1.1": {
        "obj.names": NAMES,
        "train.txt": "data/obj_train_data/a.jpg",
        "obj_train_data/a.jpg": PICTURE,
        "obj_train_data/a.txt": YOLO,
    },
    "CVAT Ultralytics, with a track id": {
        "data.yaml": "names:\n  0: plug\n  1: hex key\npath: .\ntrain: train.txt",
        "train.txt": "data/images/train/a.jpg",
        "images/train/a.jpg": PICTURE,
        "labels/train/a.txt": "1 0.2 0.25 0.2 0.3 17",
    },
    "CVAT VOC": {
        "Annotations/day/a.xml": voc(filename="day/a.jpg"),
        "JPEGImages/day/a.jpg": PICTURE,
        "ImageSets/Main/default.txt": "day/a",
        "labelmap.txt": "background:0,0,0::",
    },
    "Label Studio COCO": {"result.json": coco("images/a.jpg"), "images/a.jpg": PICTURE},
    "Label Studio YOLO": FLAT_YOLO | {"notes.json": '{"categories": [], "info": {}}'},
    "Label Studio VOC": {"Annotations/a.xml": voc(), "images/a.jpg": PICTURE},
    "Roboflow COCO": {"train/_annotations.coco.json": coco(), "train/a.jpg": PICTURE},
    "Roboflow YOLOv8": {
        "data.yaml": "train: ../train/images\nnc: 2\nnames: ['plug', 'hex key']",
        "README.roboflow.txt": "words",
        "train/images/a_jpg.rf.1.jpg": PICTURE,
        "train/labels/a_jpg.rf.1.txt": "1 0.1 0.1 0.3 0.1 0.3 0.4",
    },
    "Roboflow Darknet": {
        "train/_darknet.labels": NAMES,
        "train/a.jpg": PICTURE,
        "train/a.txt": YOLO,
    },
    "Roboflow VOC": {"train/a_jpg.rf.1.xml": voc(), "train/a_jpg.rf.1.jpg": PICTURE},
    "VOC without a size": {"a.xml": voc(size=""), "a.png": PICTURE},
    "keypoints": {
        "data.yaml": "names: [plug, hex key]\nkpt_shape: [2, 3]",
        "a.jpg": PICTURE,
        "a.txt": "1 0.2 0.25 0.2 0.3 0.1 0.1 2 0.2 0.2 2",
    },
    "unpacked on a Mac": FLAT_YOLO | {"__MACOSX/labels/a.txt": "x", "labels/._a.txt": "x"},
}


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_same_box(export, tmp_path):
    ((split, annotations),) = read_splits(write(tmp_path, EXPORTS[export])).items()
    (image,) = annotations.images
    assert (split, image.labels, image.width, image.height) == ("train", ["hex key"], 200, 100)
    np.testing.assert_allclose(image.boxes, [BOX])
    assert image.path.is_file()


def test_polygons_are_masks(tmp_path):
    corners = "<x1>20</x1><y1>10</y1><x2>60</x2><y2>10</y2><x3>60</x3><y3>40</y3>"
    for files in (EXPORTS["Roboflow YOLOv8"], {"a.xml": voc(f"<polygon>{corners}</polygon>")}):
        (image,) = read_split(write(tmp_path / str(len(files)), files), []).images
        assert image.mask(0).sum() == pytest.approx(600, abs=30)


def test_cvats_turned_box_and_a_difficult_object(tmp_path):
    turn = (
        "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    )
    write(tmp_path, {"a.xml": voc(f"<difficult>1</difficult>{turn}")})
    (image,) = read_split(tmp_path, []).images
    np.testing.assert_allclose(image.boxes, [[25, 5, 55, 45]], atol=1e-4)
    assert image.crowd.tolist() == [True]


def test_splits_are_told_apart_and_one_can_be_given_alone(tmp_path, caplog):
    files = {"data.yaml": "names: [plug, hex key]", "valid/images/empty.jpg": PICTURE}
    for split in ("train", "valid"):
        files |= {f"{split}/images/a.jpg": PICTURE, f"{split}/labels/a.txt": YOLO}
    root = write(tmp_path / "test", files | {"preview.png": PICTURE})
    assert {k: len(v.images) for k, v in read_splits(root).items()} == {"train": 1, "val": 2}
    for path in (root, root / "data.yaml", root / "valid", root / "valid" / "images"):
        assert [len(one.labels) for one in read_split(path, ["test", "val"]).images] == [1, 0]
    assert "Using val" in caplog.text


def test_the_lists_of_a_voc_folder_name_its_splits(tmp_path):
    lists = {"ImageSets/Main/trainval.txt": "a\nb", "ImageSets/Main/val.txt": "b"}
    write(tmp_path, {f"Annotations/{n}.xml": voc(filename=f"{n}.jpg") for n in "ab"} | lists)
    assert {k: v.images[0].path.stem for k, v in read_splits(tmp_path).items()} == {
        "train": "a",
        "val": "b",
    }


def test_yolo_shares_are_of_the_picture_as_its_exif_tag_turns_it(tmp_path):
    write(tmp_path, FLAT_YOLO)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (100, 200)).save(tmp_path / "images" / "a.jpg", exif=exif)
    np.testing.assert_allclose(read_split(tmp_path, []).images[0].boxes, [BOX])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (FLAT_YOLO | {"labels/a.txt": "2 0.2 0.2 0.1 0.1"}, "line 1: .*classes.txt has no class 2"),
        (FLAT_YOLO | {"labels/a.txt": "\n1 20 10 40 30"}, "line 2: .* not pixels"),
        (FLAT_YOLO | {"labels/a.txt": "1 0,2 0,2 0,1 0,1"}, "is not numbers"),
        (FLAT_YOLO | {"labels/a.txt": "1 0.2 0.2 0.1"}, "four numbers"),
        (FLAT_YOLO | {"labels/b.txt": YOLO}, "b.txt has no picture"),
        (FLAT_YOLO | {"data.yaml": "names: classes.txt"}, "`names` must list"),
        ({"images/a.jpg": PICTURE, "labels/a.txt": YOLO}, "holds no labels"),
        ({"a.xml": voc().replace("60.0", "6o")}, "bndbox/xmax must be a number"),
        ({"a.xml": voc()[:-5]}, "a.xml: not valid XML"),
        ({"one.json": coco(), "two.json": coco()}, "two COCO files"),
    ],
)
def test_a_fault_is_named(files, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_splits(write(tmp_path / "a" / "b", files))
