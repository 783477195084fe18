"""Fixtures for a real Chromium, found on PATH or at the path in CHROMIUM."""

import os

import pytest
lazy from playwright.sync_api import sync_playwright

from tests.support.programs import require_program

_PROGRAM_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Only the servers that the tests start can be reached.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
]


@pytest.fixture(scope="module")
def browser():
    """Module-scoped, because Playwright's event loop in this thread would interfere with other modules' tests."""
    program = os.environ.get("CHROMIUM") or require_program(*_PROGRAM_NAMES)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A page in a new browser context."""
    with browser.new_context() as context:
        yield context.new_page()
