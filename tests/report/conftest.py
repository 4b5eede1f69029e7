import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def browser():
    """One offline profile for a module's pages, since a new one takes a second."""
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"]).new_context(offline=True)


@pytest.fixture
def page(browser):
    """Fails the test on any console error, and on any request that is not for a local file."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda x: x.url.startswith(("file:", "data:", "blob:")) or faults.append(x.url))
    yield page
    page.close()
    assert faults == []
