import shutil

import pytest

BROWSERS = "chromium", "chromium-browser", "google-chrome"
OFFLINE = (
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture(scope="module")
def tabs(browser):
    """A tab for each kind of screen, and what went wrong in any. A new tab is slow to open."""
    pages, faults = {}, []
    for phone in (False, True):
        pages[phone] = page = browser.new_context(**PHONE if phone else DESKTOP).new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda sent: sent.is_navigation_request() or faults.append(sent.url))
    return pages, faults


@pytest.fixture
def open_report(tabs):
    """The test fails if the page has an error, or asks for any other file."""
    pages, faults = tabs
    faults.clear()

    def open_(path, address="", phone=False):
        pages[phone].goto("about:blank")
        pages[phone].goto(path.resolve().as_uri() + address)
        return pages[phone]

    yield open_
    assert not faults
