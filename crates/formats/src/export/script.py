"""Workflows that Trodden has learned, as a Playwright script.

Usage: python SCRIPT URL WORKFLOW [SLOT=VALUE...]

With no arguments it lists its workflows. A secret comes from TRODDEN_SECRET_<NAME>, and TRODDEN_BROWSER may name the
browser. An element must be there exactly once. Unlike `trodden run`, it keeps no journal, heals nothing and doesn't
check that a write went through.
"""

import os
import re
import shutil
import sys
from collections.abc import Callable
from urllib.parse import urljoin

from playwright.sync_api import Locator, Page, sync_playwright

Values = dict[str, str]
WORKFLOWS: dict[str, tuple[Callable[[Page, Values], None], list[str]]] = {}


def whole(text: str) -> re.Pattern[str]:
    """A whole name, whatever icon, colon or count stands around it."""
    words = r"\s+".join(re.escape(word).replace("/", r"\/") for word in text.split())
    return re.compile(rf"^[^\w]*{words}(?:[^\w]*|\s*\(\d+\))$", re.IGNORECASE)


def element(page: Page, role: str, name: str = "", row: str = "", beside: str = "") -> Locator:
    scope = page.get_by_role("row").filter(has=page.get_by_text(whole(row))).filter(has_not=page.get_by_role("row")) if row else page
    if role in ("label", "generic", "text"):
        return scope.get_by_text(whole(name or beside))
    if name:
        return scope.get_by_role(role, name=whole(name))  # type: ignore[arg-type]
    found = scope.get_by_role(role)  # type: ignore[arg-type]
    if not beside:
        return found
    tags = {"combobox": "self::select", "textbox": "self::textarea or self::input[not(@type='hidden')]"}.get(role, "self::input")
    return page.get_by_text(whole(beside)).filter(visible=True).locator(f"xpath=following::*[{tags}][1]").and_(found)


def choose(options: Locator, label: str) -> None:
    options.select_option(label=options.get_by_role("option", name=whole(label)).inner_text().strip())


def secret(name: str) -> str:
    return os.environ.get(f"TRODDEN_SECRET_{name}") or sys.exit(f"set TRODDEN_SECRET_{name}")


def goto(page: Page, address: str) -> None:
    page.goto(urljoin(page.url, address))


def main() -> None:
    name, values = "".join(sys.argv[2:3]), dict(setting.partition("=")[::2] for setting in sys.argv[3:])
    if name not in WORKFLOWS or not set(WORKFLOWS[name][1]) <= set(values):
        sys.exit("\n".join([f"usage: {sys.argv[0]} URL WORKFLOW [SLOT=VALUE...]", *(" ".join([own, *(f"{slot}=" for slot in slots)]) for own, (_, slots) in WORKFLOWS.items())]))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=os.environ.get("TRODDEN_BROWSER") or shutil.which("chromium")).new_page()
        page.goto(sys.argv[1])
        WORKFLOWS[name][0](page, values)
        page.wait_for_load_state()
        print(page.url)
