"""Debian's Firefox for the tests of a page, driven through Mozilla's Marionette."""

import shutil
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# Marionette's own profile turns off updates and telemetry. Without DNS, nothing else gets out.
_PREFERENCES = {"network.dns.disabled": True, "ui.useOverlayScrollbars": 1}
# The toolbars would keep the window 500 px wide, which is more than a phone has.
_PREFERENCES["toolkit.legacyUserProfileCustomizations.stylesheets"] = True
_NO_TOOLBARS = ":root { min-width: 0 !important; } #navigator-toolbox { display: none; }"


@contextmanager
def firefox(width=1100, height=800):
    """A headless window with a new profile. The test is skipped where there is no Firefox."""
    if not FIREFOX:
        pytest.skip("Firefox is not on the PATH")
    marionette = pytest.importorskip("marionette_driver.marionette")
    with TemporaryDirectory() as folder:
        styles = Path(folder, "profile", "chrome")
        styles.mkdir(parents=True)
        (styles / "userChrome.css").write_text(_NO_TOOLBARS)
        driver = marionette.Marionette(
            app="fxdesktop",
            bin=FIREFOX,
            port=0,
            headless=True,
            profile=str(styles.parent),
            prefs=_PREFERENCES,
            workspace=folder,
            gecko_log=folder,
        )
        try:
            driver.start_session()
            window = Window(driver)
            window.resize(width, height)
            yield window
        finally:
            driver.cleanup()
            driver.instance = None  # its profile complains if it lives until Python exits


class Window:
    """Selectors are CSS, and mean their first match. `driver` has the rest, such as `refresh`."""

    def __init__(self, driver):
        self.driver = driver
        driver.timeout.implicit = 10  # seconds for an element to appear

    def open(self, address):
        self.driver.navigate(address)

    def evaluate(self, expression):
        """It sees the page's `window`, but not what its scripts declare with `const` or `let`."""
        return self.driver.execute_script(f"return ({expression});", sandbox=None)

    def wait_for(self, expression, seconds=10):
        from marionette_driver import Wait

        wait = Wait(self.driver, timeout=seconds, interval=0.05)
        return wait.until(lambda _: self.evaluate(expression), message=expression)

    def text(self, selector):
        return self._element(selector).get_property("innerText")

    def click(self, selector):
        self._element(selector).click()

    def type(self, selector, keys):
        self._element(selector).send_keys(keys)

    def resize(self, width, height):
        """To a page of this size, without the window's own frame."""
        across, down = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_rect(width=width + across, height=height + down)
        self.wait_for(f"innerWidth === {width} && innerHeight === {height}")

    def screenshot(self, path, whole_page=False):
        path.write_bytes(self.driver.screenshot(format="binary", full=whole_page))

    def pdf(self):
        return b64decode(self.driver._send_message("WebDriver:Print", {}, key="value"))

    def _element(self, selector):
        return self.driver.find_element("css selector", selector)
