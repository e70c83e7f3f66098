"""The mouse and the keyboard. Every event is a real one, as a person's would be."""

import re

from playwright.sync_api import Locator, Page, Position

# An icon may load another picture under the pointer, and has no size until then.
AIM_MS = 100
# Some tasks let one button cover part of another.
FREE_POINT = """element => {
  const box = element.getBoundingClientRect(), shares = [0.5, 0.25, 0.75, 0.04, 0.96, 0.01];
  const points = shares.flatMap(x => shares.map(y => ({x: box.left + x * box.width, y: box.top + y * box.height})));
  return points.find(({x, y}) => element.contains(document.elementFromPoint(x, y)));
}"""


def whole(text: str) -> re.Pattern[str]:
    return re.compile(rf"^\s*{re.escape(text)}\s*$")


class Hands:
    def __init__(self, page: Page, pause_ms: int) -> None:
        self.page, self.pause_ms = page, pause_ms

    def find(self, selector: str, text: str | None = None) -> Locator:
        """The visible elements, or those of them with just this text."""
        return self.page.locator(selector).filter(visible=True, has_text=None if text is None else whole(text))

    def pause(self) -> None:
        self.page.wait_for_timeout(self.pause_ms)
        self.page.wait_for_function("!window.jQuery?.timers.length")

    def point(self, target: Locator) -> Position:
        target.scroll_into_view_if_needed()
        return self.page.wait_for_function(FREE_POINT, arg=target.element_handle()).json_value()

    def click(self, target: Locator | str, times: int = 1) -> None:
        point = self.point((self.find(target) if isinstance(target, str) else target).first)
        self.page.mouse.move(point["x"], point["y"])
        self.page.wait_for_timeout(AIM_MS)
        self.page.mouse.click(point["x"], point["y"], click_count=times)
        self.pause()

    def hover(self, target: Locator) -> None:
        target.hover()
        self.pause()

    def drag(self, source: Locator, onto: Locator) -> None:
        start, end = self.point(source), self.point(onto)
        self.page.mouse.move(start["x"], start["y"])
        self.page.mouse.down()
        # A sorted list makes way once the middle of an item is passed.
        self.page.mouse.move(end["x"], end["y"] + (4 if end["y"] > start["y"] else -4), steps=20)
        self.page.mouse.up()
        self.pause()

    def scroll(self, target: str, pixels: int) -> None:
        self.find(target).hover()
        self.page.mouse.wheel(0, pixels)
        self.page.wait_for_timeout(500)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key, delay=15)
        self.pause()

    def keys(self, text: str) -> None:
        self.page.keyboard.type(text, delay=15)
        self.pause()

    def type(self, target: Locator | str, text: str) -> None:
        self.click(target)
        self.keys(text)

    def submit(self) -> None:
        self.click(self.find("button", "Submit"))
