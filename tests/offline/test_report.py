import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from sgg_perception.offline.report.digest import EvenSample, Gallery, Timeline
from tests.io.recordings import colour_stream, write_mcap
from tests.offline.stand_in import Hostile, sgg
from tests.offline.test_convert import annotate

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PROBE = """<script>
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const press = (key) =>
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
window.onload = () => { document.body.textContent = JSON.stringify((() => { %s })()); };
</script></body>"""


def in_browser(report, script):
    """What a script returns that runs in the loaded report."""
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    page = Path("probed.html").resolve()
    page.write_text(Path(report).read_text().replace("</body>", PROBE % script))
    command = [CHROMIUM, "--headless", "--disable-gpu", "--disable-background-networking"]
    command += ["--disable-component-update", "--no-first-run", "--window-size=1400,1000"]
    command += [
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={page.parent / 'profile'}",
    ]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    dom = subprocess.run(
        [*command, "--dump-dom", page.as_uri()], capture_output=True, text=True
    ).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))


def test_a_long_bag_is_sampled_and_can_be_stepped_through():
    write_mcap(Path("long.mcap"), colour_stream(range(41)))
    assert sgg("run", "long.mcap", "--report", "r.html", "--report-frames", 6).exit_code == 0
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", Path("r.html").read_text())

    seen = in_browser(
        "r.html",
        """const width = document.querySelector("#photo img").naturalWidth;
        const places = texts("#place");
        press("ArrowRight");
        places.push(...texts("#place"));
        for (let i = 0; i < 9; i++) document.querySelector("#next").click();
        places.push(...texts("#place"));
        const cards = [...document.querySelectorAll("#diagram .node")];
        return {width, places, note: texts("#sampling")[0], nodes: cards.length,
          relations: texts("#relations td:first-child"),
          unknown: texts("#diagram .is-unknown"), gallery: texts("#gallery button"),
          curves: document.querySelectorAll("#timelines .curve").length};""",
    )
    assert seen["width"] == 800
    assert [place.split(",")[0] for place in seen["places"]] == ["Frame 1", "Frame 9", "Frame 41"]
    assert "6 of 41 frames" in seen["note"]
    assert (seen["nodes"], len(seen["unknown"]), seen["curves"]) == (3, 1, 3)
    assert any(re.fullmatch(r"cup #\d+ on dining table #\d+", text) for text in seen["relations"])
    (stranger,) = seen["gallery"]
    assert "in 41 frames" in stranger


def test_labels_and_names_stay_text():
    name = "<img src=x onerror=alert(1)>"
    shutil.copy("photo.png", f"{name}.png")
    write_mcap(Path("two.mcap"), [*colour_stream([0], f"/{name}"), *colour_stream([0])])
    sgg("run", f"{name}.png", "two.mcap", "--report", "r.html", model="Hostile")

    seen = in_browser(
        "r.html",
        """return {title: document.title, objects: texts("#objects span"),
          problems: texts("#problems li"),
          injected: document.querySelectorAll("img[src=x], td b").length};""",
    )
    assert seen["title"] == f"{name}.png, two.mcap"
    assert {text.rpartition(" #")[0] for text in seen["objects"]} == {*Hostile.classes, "unknown"}
    assert name in seen["problems"][0]
    assert seen["injected"] == 0


def test_metrics_show_where_there_is_truth():
    annotate("photo.png")
    assert sgg("run", "set.json", "--report", "r.html").exit_code == 0
    rows = in_browser(
        "r.html",
        """return [...document.querySelectorAll("#metrics:not([hidden]) tr")]
          .map((row) => [...row.cells].map((cell) => cell.textContent));""",
    )
    assert ["known AP50", "100.0", ""] in rows
    assert ["on", "1", "100.0"] in rows


def test_truth_that_matches_no_frame_is_said_so_and_the_report_is_still_written():
    annotate("photo.png")
    result = sgg("run", "ten.mcap", "--report", "r.html", "--truth", "set.json")
    assert result.exit_code == 1
    assert "none of the 1 annotated images matches" in result.output
    assert '"frameCount": 10' in Path("r.html").read_text()


@pytest.mark.parametrize("length", [1, 10, 11, 19, 20, 21, 10_000])
def test_a_sample_has_the_stated_size_and_spans_the_run(length):
    sample = EvenSample(10)
    for number in range(length):
        if sample.wants(number):
            sample.add(number)
    items = sample.items()
    assert len(set(items)) == min(length, 10)
    assert items[0] == 0
    assert items[-1] >= 0.9 * length - 1


def test_a_timeline_stays_short_and_keeps_a_spike_in_its_place():
    timeline = Timeline(most_spans=10)
    for number in range(1000):
        timeline.add(99 if number == 700 else 1)
    assert timeline.span == 128
    assert timeline.peaks == [[1]] * 5 + [[99]] + [[1]] * 2


def test_a_full_gallery_keeps_the_most_confident():
    gallery = Gallery(size=2)
    for key, score in [("a", 0.5), ("b", 0.7), ("b", 0.9), ("c", 0.6), ("d", 0.1), ("b", 0.2)]:
        gallery.sees(key, score)
    assert gallery.items() == [{"score": 0.9, "frames": 3}, {"score": 0.6, "frames": 1}]
    assert gallery.overflowed
