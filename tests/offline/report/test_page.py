"""The page in a real browser, with real clicks, keys and touches."""

import json
import re
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from sgg_perception.config import Config
from sgg_perception.detections import Detections
from sgg_perception.frame import Frame
from sgg_perception.io.annotations import write_annotations
from sgg_perception.io.inputs import Input
from sgg_perception.offline.job import Job, Outputs
from sgg_perception.offline.report import Report
from sgg_perception.offline.sinks import Result
from sgg_perception.offline.summary import Summary
from sgg_perception.scene import SceneBuilder
from tests.evaluation.scenes import graph, image
from tests.geometry.rendering import render, standing
from tests.io.recordings import colour_stream, write_mcap
from tests.offline.stand_in import Hostile, sgg
from tests.offline.test_convert import annotate
from tests.world.rooms import BOX, GREEN, MUG, ROOM

VISITOR = standing("unknown", 0.0, 1.3, (0.12, 0.12, 0.2), colour=GREEN)
CLASSES = "cup", "dining table", "chair"


def write_report(folder, results, **options):
    path = folder / "report.html"
    job = Job([Input(folder / "run", "bag")], Outputs(report=path), Config(), **options)
    report = Report(path, job, Summary())
    for result in results:
        report.write(result, report.render(result))
    report.finish()
    return path


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """Frames 1, 17, 33, 49 and 65 of 70 are sampled. Something stands on the table only in frames
    20 to 26. From frame 41 on, the camera turns away from the mug."""
    scene = SceneBuilder(Config(target_frame="map", taught_file="absent.json"))

    @cache
    def view(has_visitor, turn):
        things = [*ROOM, MUG, BOX, *[VISITOR] * has_visitor]
        return render(things, target=(0.1 * turn, 1.5, 0.8), width=200).with_masks()

    def results():
        for number in range(70):
            turn = min(max(number - 39, 0), 6)
            seen, frame = view(19 <= number < 26, turn).at(1 + number / 5)
            found = scene(Detections.from_nodes(seen.nodes), frame)
            yield Result(number, frame, found, 1.0, scene.world.open())

    return write_report(tmp_path_factory.mktemp("long"), results(), report_frames=5)


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    """Of 40 photographs, frames 1 and 33 are sampled. Frames 12 and 22 have faults."""
    folder, on = tmp_path_factory.mktemp("annotated"), (0, "on", 1)
    names = [str(folder / f"{number}.png") for number in range(40)]
    images = [image(name, ["cup", "dining table", "chair"], [on]) for name in names]
    write_annotations(folder / "truth.json", images)
    things = {11: ["cup", "dining table"], 21: ["chair", "dining table", ("cup", 5, 0.6)]}
    frame = Frame(np.zeros((480, 640, 3), np.uint8))
    graphs = (graph(name, things.get(n, CLASSES), [(*on, 0.9)]) for n, name in enumerate(names))
    results = (Result(n, frame, replace(g, classes=CLASSES), 1.0) for n, g in enumerate(graphs))
    return write_report(folder, results, truth=folder / "truth.json", report_frames=2)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def frame_of(page):
    return int(re.match(r"Frame (\d+)", page.text_content("#place"))[1])


def chip(page, name, within="#objects"):
    return page.locator(f"{within} .chip", has_text=name).first


def test_a_long_bag_is_sampled_and_can_be_stepped_through(open_report):
    write_mcap(Path("long.mcap"), colour_stream(range(41)))
    assert sgg("run", "long.mcap", "--report", "r.html", "--report-frames", 6).exit_code == 0
    page = open_report(Path("r.html"))
    assert page.evaluate("find('#photo img').naturalWidth") == 160
    assert "of 41 frames: 6 evenly spaced" in page.text_content("#sampling")
    for _ in range(9):
        page.keyboard.press("ArrowRight")
    assert frame_of(page) == 41
    page.click("#previous")
    assert frame_of(page) == 33
    assert [len(texts(page, f"#diagram {kind}")) for kind in (".node", ".is-unknown")] == [3, 1]
    assert re.search(r"cup #\d+ on dining table #\d+", page.text_content("#relations"))
    (stranger,) = texts(page, "#gallery button")
    assert "in 41 frames" in stranger
    assert not any(map(page.is_visible, ("#world", "#ranking", "#metrics", "#faults")))


def test_a_pin_lasts_through_steps_and_a_reload_and_has_a_timeline(open_report, long_run):
    page = open_report(long_run, "#frame=17")
    page.locator("#photo .tag", has_text="cup").click()
    (name,) = texts(page, "#pinned")
    for _ in range(9):
        page.keyboard.press("ArrowRight")
    page.reload()
    assert (frame_of(page), texts(page, "#pinned")) == (65, [name])
    assert "remembered, out of view" in page.text_content("#inspector h2")
    seen = int(re.search(r"in view in (\d+) frames", page.text_content("#life"))[1])
    assert 35 <= seen <= 46  # of all frames, and not of the sample
    assert page.get_attribute("#life .gap", "d").count("M") >= 24
    page.click("#life svg", position={"x": 170, "y": 30})
    assert (frame_of(page), texts(page, "#pinned")) == (17, [name])


def test_an_address_that_names_nothing_opens_the_nearest_frame(open_report, long_run):
    page = open_report(long_run, "#frame=9999&object=__proto__")
    assert (frame_of(page), texts(page, "#pinned")) == (65, [])
    page.evaluate("location.hash = 'frame=x'")
    page.wait_for_selector("#place:has-text('Frame 1,')")


def test_the_keyboard_pins_each_object_in_turn(open_report, long_run):
    page = open_report(long_run, "#frame=17")
    names, pinned = texts(page, "#objects .chip"), []
    for _ in names:
        page.keyboard.press("n")
        pinned += texts(page, "#pinned")
    assert pinned == names
    page.keyboard.press("Escape")
    assert not texts(page, "#pinned") and page.url.endswith("#frame=17")
    chip(page, "cup").press("Enter")
    assert page.text_content("#pinned") == page.evaluate("document.activeElement.textContent")


def test_a_table_shows_what_is_remembered_on_it_and_those_stay_lit(open_report, long_run):
    page = open_report(long_run, "#frame=65")
    chip(page, "dining table").click()
    carried = page.locator("#own tr", has_text="on this").first
    assert sorted(text.split()[0] for text in texts(carried, ".chip")) == ["cup", "unknown"]
    assert "cup" in carried.locator(".remembered").text_content()
    assert "cup" in page.text_content("#diagram .remembered")
    assert not texts(page, "#diagram .node.dimmed, #photo .thing.dimmed")

    stored = json.loads(page.text_content("#data"))["frames"][-1]
    table = next(node["id"] for node in stored["nodes"] if "table" in node["name"])
    ends = np.reshape(stored["edges"]["numbers"], (-1, 4))[:, [0, 2]]
    assert f"{(ends == table).any(1).sum()} edges" in page.text_content("#inspector h3")


def test_every_card_opens_a_frame_that_shows_its_object(open_report, long_run):
    page = open_report(long_run)
    frames = []
    for card in page.locator("#gallery button").all():
        card.click()
        assert texts(page, "#photo .tag.pinned") == texts(card, ".unknown")
        assert 0 <= page.locator("#photo").bounding_box()["y"] < 200
        frames.append(frame_of(page))
    assert len(frames) == 2 and 20 <= max(frames) <= 26
    page.go_back()
    assert frame_of(page) == frames[0]


def test_two_visits_to_one_object_of_the_world_share_a_card(open_report, tmp_path):
    scene = SceneBuilder(Config(target_frame="map", taught_file="absent.json"))
    view = render([*ROOM, BOX], target=(0, 1.5, 0.8), width=200).with_masks()

    def results():
        for number in range(14):
            seen, frame = view.at(1 + number / 5, f"visit {number // 7}")
            found = scene(Detections.from_nodes(seen.nodes), frame)
            yield Result(number, frame, found, 1.0, scene.world.open())

    (card,) = texts(open_report(write_report(tmp_path, results())), "#gallery button")
    assert "in 14 frames" in card


def test_events_name_their_objects_also_between_sampled_frames(open_report, long_run):
    page = open_report(long_run, "#frame=33")
    (event,) = texts(page, "#events li")
    assert re.fullmatch(r"unknown #\d+ is gone from its placeframe \d+", event)
    chip(page, "unknown", "#events").click()
    page.click("#inspector h2 .link")
    assert texts(page, "#photo .tag.pinned") == [event.partition(" is")[0]]


def test_masks_and_the_world_are_drawn_and_share_the_pin(open_report, long_run):
    page = open_report(long_run, "#frame=17")
    assert page.locator("#photo .mask").count() == 3
    page.click("#layers >> text=masks")
    assert page.locator("#photo .mask").count() == 0

    def middle(name):
        key = page.locator("#plan .tag", has_text=name).get_attribute("data-key")
        spot = page.locator(f"#plan [data-key={key}] polygon").bounding_box()
        return spot["x"] + spot["width"] / 2, spot["y"] + spot["height"] / 2

    camera = page.locator("#plan .camera").bounding_box()
    assert middle("cup")[0] < camera["x"] < middle("unknown")[0]
    assert middle("cup")[1] < camera["y"]
    page.locator("#plan .tag", has_text="cup").click()
    assert texts(page, "#photo .tag.pinned")[0].startswith("cup #")


def test_space_plays_whatever_has_the_focus(open_report, long_run):
    page = open_report(long_run, "#frame=17")
    page.evaluate("window.setInterval = (tick) => { window.tick = tick; return 1; }")
    for selector in (
        "#next",
        "#play",
        "#slider",
        "#gallery button",
        "#objects .chip",
        "nav a:visible",
    ):
        page.focus(selector)
        page.keyboard.press("Space")
        assert (page.text_content("#play"), frame_of(page)) == ("Pause", 17)
        page.keyboard.press("Space")
        assert (page.text_content("#play"), texts(page, "#pinned")) == ("Play", [])
    page.evaluate("tick()")
    assert frame_of(page) > 17


SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("body *")]
  .filter((one) => one.checkVisibility() && one.firstChild?.nodeType === Node.TEXT_NODE)
  .map((one) => parseFloat(getComputedStyle(one).fontSize) * (one.getScreenCTM?.().a ?? 1)))"""


def test_a_phone_has_legible_text_and_no_sideways_scrolling(open_report, long_run, annotated):
    for report, address in ((long_run, "#frame=65"), (annotated, "#frame=22")):
        page = open_report(report, address, phone=True)
        chip(page, "dining table").tap()
        assert page.evaluate(SMALLEST_TEXT) > 11.9
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_finger_scrolls_past_a_timeline_and_taps_or_slides_along_it(open_report, long_run):
    page = open_report(long_run, "#frame=17", phone=True)
    screen = page.context.new_cdp_session(page)

    def swipe(selector, across, down):
        page.evaluate("scrollTo(0, 0)")
        spot = page.locator(selector).bounding_box()
        x, y = spot["x"] + spot["width"] - 10, spot["y"] + spot["height"] / 2
        for step in range(5):
            points = [{"x": x + across * step / 4, "y": y + down * step / 4}]
            kind = "touchMove" if step else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})

    for selector in ("#counts svg", "#slider"):
        swipe(selector, -8, -100)
        page.wait_for_function("() => scrollY > 0")
        assert frame_of(page) == 17
    swipe("#counts svg", -135, 4)
    assert frame_of(page) == 33
    page.tap("#counts svg", position={"x": 36, "y": 30})
    assert frame_of(page) == 1


def test_the_worst_frames_are_kept_ranked_and_drawn(open_report, annotated):
    page = open_report(annotated)
    ranked = ["Frame 2233%", "Frame 1280%", "Frame 1100%", "Frame 33100%"]
    assert texts(page, "#ranked b") == ranked
    page.click("#ranked button")
    assert sorted(texts(page, "#photo .tag.truth")) == ["chair", "cup"]
    assert sorted(texts(page, "#photo .tag.thing.wrong")) == ["✕ chair #0", "✕ cup #2"]
    assert texts(page, "#faults tr")[0] == "1 missedwrong classcupseen as chair #0IoU\xa01.00"
    page.click("#layers >> text=all truth")
    assert page.locator("#photo .truth.right .box").count() == 1
    page.click("#better")
    assert frame_of(page) == 12


def test_a_score_is_explained_and_leads_to_its_cause(open_report, annotated):
    page = open_report(annotated)
    assert "Average precision over the classes" in page.text_content("tr:has-text('known AP50')")
    page.click("#metrics >> text='cup'")
    assert texts(page, "#ranked b span") == ["Frame 22"]
    page.click("#ranked button")
    page.reload()
    assert page.text_content("#pinned") == "cup"
    assert "Missed: A node lies on it, but has another class" in page.text_content("#inspector")
    assert texts(page, "#photo .tag.dimmed") == ["chair", "✕ cup #2"]
    assert texts(page, "#diagram .predicate:not(.dimmed)") == ["on"]  # that of the node on it
    page.click("#causes button:has-text('not detected')")
    assert texts(page, "#ranked b span") == ["Frame 22", "Frame 12"]
    page.click("#ranked button")
    assert page.text_content("#pinned") == "chair" and not texts(page, "#diagram .dimmed")


def test_labels_and_names_stay_text(open_report):
    name = "<img src=x onerror=alert(1)>"
    shutil.copy("photo.png", f"{name}.png")
    write_mcap(Path("two.mcap"), [*colour_stream([0], f"/{name}"), *colour_stream([0])])
    annotate(f"{name}.png")
    Path("set.json").write_text(Path("set.json").read_text().replace('"cup"', '"<b>cup"'))
    options = "--report", "r.html", "--truth", "set.json"
    sgg("run", f"{name}.png", "two.mcap", *options, model="Hostile")

    page = open_report(Path("r.html"))
    page.keyboard.press("n")
    labels = {text.rpartition(" #")[0] for text in texts(page, "#objects .chip")}
    assert labels == {*Hostile.classes, "unknown"}
    assert name in page.text_content("#problems li") and name in page.text_content("#place")
    assert "<b>cup" in texts(page, "#faults .chip")
    assert not page.locator("img[src=x], .chip *, b b").count()


def test_the_scores_are_those_of_eval(open_report):
    annotate("photo.png")
    assert sgg("run", "set.json", "--report", "r.html").exit_code == 0
    assert sgg("eval", "set.json", "--json", "scores.json").exit_code == 0
    page = open_report(Path("r.html"))
    figures = json.loads(page.text_content("#data"))["metrics"]["figures"]
    scores = json.loads(Path("scores.json").read_text())["published"]["metrics"]
    assert all(each["share"] == scores[each["name"]] and each["meaning"] for each in figures)
    assert texts(page, "#metrics tr:has-text('known AP50') td")[1] == "100.0"
    assert texts(page, "#metrics tr:has(:text-is('on')) td") == ["on", "1", "100.0"]


def test_a_yolo_folder_can_be_the_truth():
    for kind in ("images", "labels"):
        Path("yolo", kind).mkdir(parents=True)
    shutil.copy("photo.png", "yolo/images")
    Path("yolo/labels/photo.txt").write_text("0 0.2 0.46 0.15 0.25")
    Path("yolo/classes.txt").write_text("cup")
    assert sgg("run", "yolo/images", "--truth", "yolo", "--report", "r.html").exit_code == 0
    assert '"classes":[["cup",1,' in Path("r.html").read_text()


def test_truth_that_matches_no_frame_is_said_so_and_the_report_is_still_written():
    annotate("photo.png")
    result = sgg("run", "ten.mcap", "--report", "r.html", "--truth", "set.json")
    assert result.exit_code == 1
    assert "none of the 1 annotated images matches" in result.output
    assert '"frameCount":10' in Path("r.html").read_text()


def test_truth_of_another_size_costs_the_report_only_its_scores():
    annotate("photo.png")
    Path("set.json").write_text(Path("set.json").read_text().replace("160", "320"))
    result = sgg("run", "set.json", "--report", "r.html")
    assert result.exit_code == 1 and result.output.count("is annotated as 320x120") == 1
    assert '"metrics":null' in Path("r.html").read_text()
