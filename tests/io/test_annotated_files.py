import pytest

from sgg_perception.io.annotated_files import locate_pictures


def locate(folder, names, files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    return locate_pictures(folder / "result.json", names)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        (r"..\..\label-studio\media\upload\4\cb0618f6-a.png", "images/cb0618f6-a.png"),
        (r"images\1/a.png", "images/a.png"),
        ("/data/upload/4/a.png", "images/a.png"),
        ("/data/local-files/?d=my%20a.png", "images/0123abcd__my a.png"),
        ("s3://bucket/day/a.png?signature=" + "x" * 300, "images/a.png"),
        (r"C:\Users\me\A.PNG", "a.png"),
        ("caf\u00e9.png", "images/cafe\u0301.png"),
    ],
)
def test_a_name_from_another_machine_finds_its_picture(tmp_path, name, file):
    assert locate(tmp_path, [name], [file, "images/other.png"]) == [tmp_path / file]


def test_the_longest_end_of_the_path_decides(tmp_path):
    files = ["images/left/1.png", "images/right/1.png"]
    found = locate(tmp_path, ["/server/right/1.png", "/server/left/1.png"], files)
    assert found == [tmp_path / file for file in reversed(files)]


@pytest.mark.parametrize(
    ("names", "files"),
    [
        (["left/1.png", "right/1.png"], ["images/1.png"]),
        (["right/1.png"], ["images/a/1.png", "images/b/1.png"]),
        (["images/left/1.png", "right/1.png"], ["images/left/1.png"]),
    ],
)
def test_no_picture_is_guessed(tmp_path, names, files):
    assert locate(tmp_path, names, files) == [tmp_path / name for name in names]
