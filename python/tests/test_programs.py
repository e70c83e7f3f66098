"""Programs that a person has written, on an app that answers in unusual ways."""

from pathlib import Path

import offices
from conftest import call, trodden


def learn(name, *changes):
    text = (offices.TOOLS / f"{name}.toml").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path("tool.toml").write_text(text)
    trodden("learn", "tool.toml")


def test_a_proof_that_held_before_does_not_make_a_refused_write_done():
    blank_form = '''proofs = [{ read = "blank", shows = { client = "{client}" } }]
reads.blank = { request = "GET /contacts/new", form = ["name"] }'''
    list_read = '[reads.list]\nrequest = "GET /contacts"\nrows = "table tr"\nwhere = { Name = "{name}", Client = "{client}" }'
    learn("add_contact", ('proofs = [{ read = "list", rows = "more" }]\nresult = { key = "{list.Number}" }', blank_form), (list_read, ""))

    def door(request):
        if request.path == "/contacts/new":
            return 200, "<form method=post><label>name <input name=name></label><label>client <input name=client value=Alder></label><button>Save</button></form>", {}

    with offices.office(door) as app:
        result = call(app, "add_contact", name="Ada", client="Alder")
        assert (result["status"], result["stop"]["kind"], app.writes) == ("stopped", "rejected", [])


def test_a_list_that_needs_the_first_steps_is_read_after_them():
    opening = 'passes = [{ request = "POST /connect" }]\nsteps = [\n{ do = "click", on = [{ role = "button", name = "Connect" }] },'
    learn("set_plan", ("steps = [", opening))
    asked = []

    def door(request):
        asked.append(request.path)
        if request.path in ("/", "/connect"):
            return 200, "<button onclick=\"fetch('/connect', {method: 'POST'})\">Connect</button>", {}
        if "/connect" not in asked:
            return 428, "", {}

    with offices.office(door) as app:
        assert call(app, "set_plan", name="Alder", plan="Gold")["status"] == "done"
        assert app.writes == ["clients/101"]
