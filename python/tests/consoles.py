"""The console in a real browser."""

from contextlib import closing, contextmanager

from conftest import serving


@contextmanager
def console(browser, *flags, **options):
    """No page may load anything from elsewhere, break its policy or open a dialog."""
    with serving(*flags) as server, closing(browser.new_context(base_url=server.url, **options)) as context:
        page, troubles = context.new_page(), []
        page.on("request", lambda request: request.url.startswith(server.url) or troubles.append(request.url))
        page.on("console", lambda message: "Content Security Policy" in message.text and troubles.append(message.text))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.goto("/")
        yield page, server
        assert troubles == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
