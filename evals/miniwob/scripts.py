"""How a person does each task. A script gets the sentence's arguments, and otherwise knows only what the page shows."""

import re
import time
from datetime import date as Date
from datetime import datetime

from hands import Hands, whole
from playwright.sync_api import Locator

# Buttons, links and menus


def click_button(hands: Hands, label: str) -> None:
    hands.click(hands.find("button", label))


def click_only_button(hands: Hands) -> None:
    hands.click("#area button")


def click_both(hands: Hands, first: str, second: str) -> None:
    click_button(hands, first)
    click_button(hands, second)


def click_both_slowly(hands: Hands, first: str, seconds: str, second: str) -> None:
    one, two = (hands.point(hands.find("button", label)) for label in (first, second))
    hands.page.mouse.click(one["x"], one["y"])
    due = time.monotonic() + int(seconds)
    hands.page.mouse.move(two["x"], two["y"])
    time.sleep(max(0, due - time.monotonic() - 0.03))
    hands.page.mouse.click(two["x"], two["y"])


def close_dialog(hands: Hands) -> None:
    hands.click(".ui-dialog-titlebar-close")


def click_widget(hands: Hands, kind: str) -> None:
    hands.click(f"[data-type={kind}]")


def click_link(hands: Hands, link: str) -> None:
    hands.click(hands.find(".alink", link))


def click_tab(hands: Hands, number: str) -> None:
    hands.click(hands.find("a", f"Tab #{number}"))


def look_behind(hands: Hands, openers: list[Locator], wanted: Locator) -> None:
    for opener in openers:
        if wanted.count():
            break
        hands.click(opener)
    # In click-tab-2-medium the second tab is empty, and opening it ends the episode.
    if wanted.count():
        hands.click(wanted)


def find_link_in_tabs(hands: Hands, link: str) -> None:
    look_behind(hands, hands.find(".ui-tabs-anchor").all()[1:], hands.find(".alink", link))


def find_link_in_sections(hands: Hands, link: str) -> None:
    look_behind(hands, hands.find("h3").all(), hands.find(".alink", link))


def find_in_tree(hands: Hands, name: str) -> None:
    wanted = hands.find("#tree span", name)
    while not wanted.count():
        hands.click(".expandable-hitarea")
    hands.click(wanted)


def expand_section(hands: Hands) -> None:
    hands.click("h3")
    hands.submit()


def choose_from_menu(hands: Hands, path: list[str]) -> None:
    for item in path[:-1]:
        hands.hover(hands.find("[role=menuitem]", item))
    hands.click(hands.find("[role=menuitem]", path[-1]))


def choose_from_pie(hands: Hands, label: str) -> None:
    hands.click("#wheelnav-divWheel-spreadertitle")
    hands.page.wait_for_timeout(2000)  # the pie unfolds
    hands.click(hands.find("svg text", label))


def drag_to_place(hands: Hands, name: str, place: str) -> None:
    hands.drag(hands.find("li", name), hands.find("li").nth(int(place) - 1))


def drag_to_top(hands: Hands, name: str) -> None:
    hands.drag(hands.find("li", name), hands.find("li").first)


def drag_to_bottom(hands: Hands, name: str) -> None:
    hands.drag(hands.find("li", name), hands.find("li").last)


def drag_up(hands: Hands, name: str) -> None:
    hands.drag(hands.find("li", name), hands.find("li", name).locator("xpath=preceding-sibling::li[1]"))


def drag_down(hands: Hands, name: str) -> None:
    hands.drag(hands.find("li", name), hands.find("li", name).locator("xpath=following-sibling::li[1]"))


# Choices


def tick(hands: Hands, labels: list[str] | None = None) -> None:
    for label in labels or []:
        hands.click(hands.find("label", label).locator("input"))
    hands.submit()


def choose_option(hands: Hands, label: str) -> None:
    tick(hands, [label])


def choose_from_list(hands: Hands, item: str) -> None:
    place = hands.page.locator("option").all_text_contents().index(item)
    hands.click("select")
    hands.press(*["ArrowDown"] * place, "Enter")
    hands.submit()


def choose_several(hands: Hands, items: list[str]) -> None:
    hands.click(hands.find("option", items[0]))
    for item in items[1:]:
        hands.find("option", item).click(modifiers=["Control"])
        hands.pause()
    hands.submit()


def choose_and_click(hands: Hands, item: str, label: str) -> None:
    hands.click(".selectric")
    hands.click(hands.find(".selectric-items li", item))
    click_button(hands, label)


def choose_date(hands: Hands, date: str) -> None:
    day = Date.fromisoformat(date)
    hands.click("#datepicker")
    while (shown := datetime.strptime(hands.find(".ui-datepicker-month").inner_text(), "%B").month) != day.month:
        hands.click(".ui-datepicker-prev" if shown > day.month else ".ui-datepicker-next")
    hands.click(hands.find(".ui-datepicker-calendar a", str(day.day)))
    hands.submit()


def slide(hands: Hands, slider: str, display: str, value: str) -> None:
    hands.click(f"{slider} .ui-slider-handle")
    steps = int(value) - int(hands.find(display).inner_text())
    hands.press(*["ArrowRight" if steps > 0 else "ArrowLeft"] * abs(steps))


def set_slider(hands: Hands, value: str) -> None:
    slide(hands, "#slider", "#val", value)
    hands.submit()


def set_sliders(hands: Hands, first: str, second: str, third: str) -> None:
    for number, value in enumerate((first, second, third), 1):
        slide(hands, f"#slider-{number}", f"#val-{number}", value)
    hands.submit()


def slide_and_tick(hands: Hands, value: str, box: str) -> None:
    slide(hands, "#slider", "#val", value)
    hands.click(hands.find("[type=checkbox]").nth(int(box) - 1))
    hands.submit()


def set_spinner(hands: Hands, value: str) -> None:
    for _ in range(abs(int(value))):
        hands.click(".ui-spinner-up" if int(value) > 0 else ".ui-spinner-down")
    hands.submit()


# Text


def focus(hands: Hands, place: str = "1") -> None:
    hands.click(hands.find("#area input").nth(int(place) - 1))


def enter_text(hands: Hands, text: str) -> None:
    hands.type("#tt", text)
    hands.submit()


def enter_upper_case(hands: Hands, text: str) -> None:
    enter_text(hands, text.upper())


def enter_lower_case(hands: Hands, text: str) -> None:
    enter_text(hands, text.lower())


def enter_parts(hands: Hands, keys: str) -> None:
    """A field for a date or a time is typed into from its first part."""
    hands.find("#tt").click(position={"x": 8, "y": 8})
    hands.keys(keys)
    hands.submit()


def enter_date(hands: Hands, date: str) -> None:
    enter_parts(hands, Date.fromisoformat(date).strftime("%m%d%Y"))


def enter_time(hands: Hands, time: str) -> None:
    enter_parts(hands, datetime.strptime(time, "%H:%M").strftime("%I%M%p").removesuffix("M"))


def enter_password(hands: Hands, password: str) -> None:
    hands.type("#password", password)
    hands.type("#verify", password)
    hands.submit()


def log_in(hands: Hands, user: str, password: str) -> None:
    for field, text in (("#username", user), ("#password", password)):
        hands.click(field)
        if hands.find("#popup").count():
            click_button(hands, "Cancel")
            hands.click(field)
        hands.keys(text)
    hands.click("#subbtn")


def choose_and_enter(hands: Hands, radio: str, number: str, box: str) -> None:
    hands.click(hands.find("[type=radio]").nth(int(radio) - 1))
    hands.type(hands.find("[type=text]").nth(int(box) - 1), number)
    hands.submit()


def search_movies(hands: Hands, genre: str, director: str, year: str) -> None:
    rows = hands.find("#area :is(p, tr, .row, .field, .ui-entry)")
    for label, text in (("Genre", genre), ("Director", director), ("Year|Date", year)):
        hands.type(rows.filter(has_text=re.compile(label)).locator("input"), text)
    hands.click("#area :is(button, .final, .ui-submit)")


def complete(hands: Hands, start: str, end: str = "") -> None:
    hands.type("#tags", start)
    hands.click(hands.find(".ui-menu-item-wrapper").filter(has_text=re.compile(f"^{re.escape(start)}")).filter(has_text=re.compile(f"{re.escape(end)}$")))
    hands.submit()


def copy_text(hands: Hands, place: str = "1") -> None:
    hands.click(hands.find("textarea").nth(int(place) - 1))
    hands.press("Control+A", "Control+C")
    hands.click("#answer-input")
    hands.press("Control+V")
    hands.submit()


def value_of(hands: Hands, label: str) -> str:
    return hands.find("td:first-child", label).locator("+ td").inner_text()


def copy_value(hands: Hands, label: str) -> None:
    enter_text(hands, value_of(hands, label))


def copy_values(hands: Hands) -> None:
    for label in hands.find("#form label").all():
        hands.type(label.locator("+ input"), value_of(hands, label.inner_text().removesuffix(":")))
    hands.submit()


def highlight(hands: Hands, place: str | None = None) -> None:
    hands.click(hands.find("#randomText p").nth(int(place) - 1) if place else "#randomText", times=3)
    hands.submit()


def scroll_to_top(hands: Hands) -> None:
    hands.scroll("textarea", -5000)
    hands.submit()


def scroll_to_bottom(hands: Hands) -> None:
    hands.scroll("textarea", 5000)
    hands.submit()


def cancel(hands: Hands) -> None:
    click_button(hands, "Cancel")


def sign(hands: Hands, name: str, label: str) -> None:
    hands.scroll("textarea", 5000)
    hands.type("#name", name)
    click_button(hands, label)


# Small apps


def email(hands: Hands, sender: str) -> Locator:
    return hands.find(".email-thread").filter(has=hands.page.locator(".email-sender", has_text=whole(sender))).first


def delete_email(hands: Hands, sender: str) -> None:
    hands.click(email(hands, sender).locator(".trash"))


def star_email(hands: Hands, sender: str) -> None:
    hands.click(email(hands, sender).locator(".star"))


def reply_to_email(hands: Hands, sender: str, text: str) -> None:
    hands.click(email(hands, sender).locator(".email-sender"))
    hands.click(".email-reply")
    hands.type("#reply-text", text)
    hands.click("#send-reply")


def forward_email(hands: Hands, sender: str, recipient: str) -> None:
    hands.click(email(hands, sender).locator(".email-sender"))
    hands.click(".email-forward")
    hands.type(".forward-sender", recipient)
    hands.click("#send-forward")


def order_items(hands: Hands, items: list[str]) -> None:
    for item in items:
        hands.click(hands.find(".food-item").filter(has_text=item).locator(".add"))
    click_button(hands, "Order!")


def order_kind(hands: Hands, count: str, kind: str) -> None:
    for _ in range(int(count)):
        hands.click(f".food-item:has(img[alt={kind}]) .add")
    click_button(hands, "Order!")


def click_contact(hands: Hands, name: str, detail: str) -> None:
    while not hands.find(".name", name).count():
        hands.click(hands.find("#pagination a", ">"))
    hands.click(f"a.{detail}")


def click_result(hands: Hands, words: str, place: str) -> None:
    page, row = divmod(int(place) - 1, 3)
    hands.type("#search-text", words)
    click_button(hands, "Search")
    if page:
        hands.click(hands.find("#pagination a", str(page + 1)))
    hands.click(hands.find(".search-title").nth(row))


def posts(hands: Hands, user: str) -> Locator:
    return hands.find(".media").filter(has=hands.page.locator(".username", has_text=whole(user)))


def click_post_icon(hands: Hands, user: str, action: str) -> None:
    hands.click(posts(hands, user).locator(f".{action.lower()}"))


def click_post_menu(hands: Hands, user: str, action: str) -> None:
    hands.click(posts(hands, user).locator(".more"))
    hands.click(hands.find("li").filter(has_text=action))


def click_posts(hands: Hands, action: str, user: str, count: str | None = None) -> None:
    for post in posts(hands, user).all()[: int(count) if count else None]:
        hands.click(post.locator(f".{action.lower()}"))
    hands.submit()
