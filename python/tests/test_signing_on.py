"""What a company puts before an app: single sign-on, one-time codes, vaults, proxies and certificates."""

import base64
import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import offices
import pytest
from conftest import PASSWORD, ROOT, call, command, serving, stored_runs, trodden
from offices import CodeDoor, SignOnDoor

from trodden import Memory


@contextmanager
def behind_sign_on():
    """The office, and a real OpenID Connect provider that it sends strangers to."""
    trodden("learn", offices.TOOLS)
    packages = os.environ | {"NODE_PATH": str(ROOT / "target/agents/node/node_modules")}
    with offices.office(SignOnDoor()) as app:
        with subprocess.Popen(["node", ROOT / "python/tests/agents/sign_on.cjs", app.url], env=packages, stdout=subprocess.PIPE, text=True) as provider:
            try:
                app.door.issuer = next(line.split()[1] for line in provider.stdout if line.startswith("Issuer:"))
                yield app
            finally:
                provider.kill()


def sign_on(page):
    page.get_by_placeholder("Enter any login").fill("ada")
    page.get_by_placeholder("and password").fill("only-the-person-knows")
    page.get_by_role("button", name="Sign-in").click()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="Clients").wait_for()


def test_a_person_signs_on_once_and_the_session_is_renewed_until_the_provider_ends_it(browser, in_window, monkeypatch):
    with behind_sign_on() as app:
        with in_window(browser.browser_type, "login", "--app", "office", "--url", app.url) as page:
            sign_on(page)
        assert call(app, "set_plan", name="Alder", plan="Gold")["status"] == "done"
        stored = b"".join(file.read_bytes() for file in Path().glob("memory.db*") if file.is_file())
        assert not any(secret.encode() in stored for secret in [*app.door.open, "only-the-person-knows"])

        app.door.open.clear()
        with serving("--allow-origin", app.url) as server:
            memory = Memory(url=server.url)
            assert [memory.call("get_plan", {"name": name}, url=app.url, app="office")["answer"] for name in ("Alder", "Birch")] == ["Gold", "Free"]
        assert len(app.door.open) == 1

        trodden("login", "--app", "office", "--export", "state.json")
        visitor = browser.new_context(storage_state="state.json").new_page()
        visitor.goto(app.url)
        assert visitor.get_by_role("link", name="Clients").is_visible()
        visitor.goto(f"{app.door.issuer}/session/end")
        visitor.get_by_role("button", name="Yes, sign me out").click()
        visitor.get_by_text("Sign-out Success").wait_for()
        app.door.open.clear()
        stop = call(app, "set_plan", name="Birch", plan="Gold")
        assert stop["stop"]["kind"] == "session_expired" and "trodden login" in stop["reason"], stop["reason"]
        assert trodden("login")[0]["is_expired"] and app.writes == ["clients/101"]


def test_playwright_s_state_is_a_session_for_one_tenant_and_one_key(browser, monkeypatch):
    with behind_sign_on() as app:
        page = browser.new_page()
        page.context.storage_state(path="stranger.json")
        page.goto(app.url)
        sign_on(page)
        page.context.storage_state(path="state.json")
        login = ["login", "--app", "office", "--url", app.url, "--storage-state"]
        code, said = command(*login, "stranger.json")
        assert code == 1 and "not kept" in said, said
        trodden(*login, "state.json")
        assert call(app, "get_plan", name="Cedar")["answer"] == "Gold"
        trodden("learn", offices.TOOLS, "--tenant", "other")
        assert call(app, "get_plan", "--tenant", "other", "--timeout", "5", name="Cedar")["status"] == "stopped"
        monkeypatch.setenv("TRODDEN_KEY", "another key " * 3)
        assert "TRODDEN_KEY" in call(app, "get_plan", name="Cedar")["reason"]


def test_a_code_is_known_by_its_place_and_used_once_with_secrets_from_a_vault(browser, in_window, monkeypatch):
    with offices.office(CodeDoor(PASSWORD)) as app:
        lesson = ["record", "--app", "office", "--url", app.url, "--tool", "set_plan", "--set", "name=Birch", "--set", "plan=Silver"]
        with in_window(browser.browser_type, *lesson) as page:
            page.get_by_label("Konto").press_sequentially("ada")
            page.get_by_label("Kennwort").press_sequentially(PASSWORD)
            page.get_by_role("button", name="Los").click()
            page.get_by_label("Zweiter Schritt").press_sequentially(app.door.current())
            page.get_by_role("button", name="Weiter").click()
            page.get_by_role("link", name="Clients").click()
            page.get_by_role("row").filter(has_text="Birch").get_by_role("link").click()
            page.get_by_label("plan").select_text()
            page.keyboard.type("Silver")
            page.get_by_role("button", name="Save").click()
            page.get_by_role("cell", name="Silver").wait_for()
        assert "{secret:ONE_TIME_CODE}" in command("show", "_sign_in")[1]

        monkeypatch.delenv("TRODDEN_SECRET_PASSWORD")
        Path("seed").write_text(CodeDoor.ADDRESS + "\n")
        Path("rows.csv").write_text("name,plan\nAlder,Tin\nBirch,Zinc\nCedar,Lead\n")
        vault = ["--secret-file", "TOTP_SEED=seed", "--secret-command", f"PASSWORD=echo {PASSWORD}"]
        results = call(app, "set_plan", "--rows", "rows.csv", "--parallel", "3", *vault)
        assert [row["status"] for row in results] == ["done"] * 3, results
        assert app.all("clients") == [("Alder", "Tin"), ("Birch", "Zinc"), ("Cedar", "Lead")]

        Path("rows.csv").write_text(f"name,plan,secret:PASSWORD\nAlder,Iron,{PASSWORD}\n")
        results = call(app, "set_plan", "--rows", "rows.csv", *vault[:2])
        assert results[0]["status"] == "done" and PASSWORD not in json.dumps(results) + stored_runs()


def basic(user):
    return "Basic " + base64.b64encode(user.encode()).decode()


def test_a_proxy_and_an_app_each_get_their_own_password(monkeypatch):
    trodden("learn", offices.TOOLS)

    def door(request):
        if request.headers.get("Authorization") != basic("ada:app-secret-1"):
            return 401, "", {"WWW-Authenticate": 'Basic realm="office"'}

    def forward(request):
        if request.headers.get("Proxy-Authorization") != basic("ada:proxy-secret-1"):
            return 407, "", {"Proxy-Authenticate": 'Basic realm="proxy"'}
        if not request.path.startswith(app.url):
            return 403, "", {}
        forwarded.append(request.path)
        request.path = request.path.removeprefix(app.url)
        return app.answer(request)

    with offices.office(door) as app, offices.listening(forward) as proxy:
        forwarded, signed = [], proxy.replace("//", "//ada:proxy-secret-1@")
        for address, cure in [(proxy, "--proxy"), (signed, "HTTP_AUTH")]:
            stop = call(app, "get_plan", "--proxy", address, name="Cedar")
            assert (stop["stop"]["kind"], stop["retryable"]) == ("network", False) and cure in stop["reason"], stop["reason"]
        monkeypatch.setenv("TRODDEN_SECRET_HTTP_AUTH", "ada:app-secret-1")
        assert call(app, "set_plan", "--proxy", signed, name="Alder", plan="Gold")["status"] == "done"
        assert f"{app.url}/clients/101" in forwarded and "secret-1" not in stored_runs()


@pytest.fixture
def authority(environment):
    """A certificate authority, with a certificate for a server and one for a client."""
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false"
    for line in [
        f"{new} -subj /CN=Company -keyout ca.key -out ca.pem",
        f"{new} {signed} -subj /CN=office -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem",
        f"{new} {signed} -subj /CN=ada -keyout client.key -out client.pem",
        "pkcs12 -export -in client.pem -inkey client.key -passout pass:p12-secret -out client.p12",
    ]:
        subprocess.run(["openssl", *line.split()], check=True, capture_output=True)


def test_a_private_authority_is_trusted_and_a_client_s_certificate_is_shown(authority, monkeypatch):
    trodden("learn", offices.TOOLS)
    with offices.office(tls=offices.server_tls(wants_client=False)) as app:
        stop = call(app, "get_plan", name="Cedar")
        assert (stop["stop"]["kind"], stop["retryable"]) == ("network", False) and "--ca-file" in stop["reason"], stop["reason"]
    with offices.office(tls=offices.server_tls(wants_client=True)) as app:
        assert "--client-certificate" in call(app, "get_plan", "--ca-file", "ca.pem", name="Cedar")["reason"]
        monkeypatch.setenv("TRODDEN_SECRET_CERTIFICATE_PASSWORD", "p12-secret")
        assert call(app, "get_plan", "--ca-file", "ca.pem", "--client-certificate", "client.p12", name="Cedar")["answer"] == "Gold"


def test_a_call_has_its_example_s_language_and_time_zone():
    program = (offices.TOOLS / "set_plan.toml").read_text()
    Path("tool.toml").write_text(f'language = "de-CH"\ntime_zone = "Asia/Tokyo"\n{program}')
    trodden("learn", "tool.toml")
    seen = set()

    def door(request):
        seen.update([request.headers["Accept-Language"].split(",")[0], request.path])
        if request.path == "/":
            return 200, "<h1>Office</h1><script>fetch('/zone/' + Intl.DateTimeFormat().resolvedOptions().timeZone)</script>", {}

    with offices.office(door) as app:
        assert call(app, "set_plan", name="Alder", plan="Gold")["status"] == "done"
    assert {"de-CH", "/zone/Asia/Tokyo"} <= seen and "en-US" not in seen


def test_a_user_s_own_browser_is_found_by_its_folder(office, tmp_path):
    own = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--remote-debugging-port=0", f"--user-data-dir={tmp_path}/own"]
    with subprocess.Popen(own, stderr=subprocess.PIPE, text=True) as chromium:
        try:
            assert any("ws://" in line for line in chromium.stderr)
            assert call(office, "get_plan", "--cdp", tmp_path / "own", name="Cedar")["answer"] == "Gold"
        finally:
            chromium.terminate()


def test_a_long_temporary_folder_and_a_quoted_home_work(office, tmp_path, monkeypatch):
    (long := tmp_path / ("x" * 120)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert call(office, "get_plan", "--store", "~/memory.db", name="Cedar")["answer"] == "Gold"
    assert not Path("~").exists() and list(long.iterdir()) == []
