"""Headless Chromium for tests. Import the fixtures that a test file uses: `from browser import chromium, page`."""

import shutil

import pytest

WIDE = {"width": 1280, "height": 900}
NARROW = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def chromium():
    """One browser for a test file. Playwright allows one instance a thread, so it must not outlive the file."""
    api = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright: pip install playwright")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("browser tests need chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A fresh page. The test fails if a script on it throws an error or opens a dialog."""
    context = chromium.new_context(viewport=WIDE)
    context.set_default_timeout(15_000)
    opened, faults = context.new_page(), []
    opened.on("pageerror", lambda error: faults.append(str(error)))
    opened.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    yield opened
    context.close()
    assert not faults
