import json
import os
import re
import runpy
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import closing, contextmanager
from pathlib import Path

import offices
import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TRODDEN_PROGRAM", str(ROOT / "target/debug/trodden"))
PASSWORD = "test-pass-123"
LIVE = runpy.run_path(str(ROOT / "evals/live"))
EXAMPLES = str(ROOT / "examples/helpdesk.jsonl.xz")


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("TRODDEN_")]:
        monkeypatch.delenv(name)
    (tmp_path / "config.toml").touch()
    given = {"PROGRAM": PROGRAM, "STORE": tmp_path / "memory.db", "CONFIG": tmp_path / "config.toml", "EMBEDDINGS": "off", "SECRET_PASSWORD": PASSWORD, "KEY": "0123456789abcdef" * 2}
    for name, value in given.items():
        monkeypatch.setenv(f"TRODDEN_{name}", str(value))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.chdir(tmp_path)


def trodden(*arguments, lines=""):
    ended = subprocess.run([PROGRAM, *map(str, arguments), "--json"], input=lines, capture_output=True, text=True)
    assert ended.stdout, ended.stderr
    return json.loads(ended.stdout)


def command(*arguments, **options):
    """The exit code, and all that was printed."""
    ended = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, **options)
    return ended.returncode, ended.stdout + ended.stderr


def eventually(look):
    """The first thing that `look` gives which is true."""
    deadline = time.monotonic() + 120
    while not (seen := look()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return seen


def stored_runs(*arguments):
    return subprocess.run([PROGRAM, "export", "--format", "runs", *arguments], capture_output=True, text=True, check=True).stdout


class Desk:
    """A real helpdesk, with a check named `assigned` that looks at its records."""

    def __init__(self, app):
        self.url, self.database = app["url"], app["database"]
        self.query = "SELECT title FROM helpdesk_ticket JOIN auth_user ON auth_user.id = assignee_id WHERE username = ?"
        Path("assigned.py").write_text(
            "import json, re, sqlite3, sys\n"
            "title, user = re.search(r'\"(.*)\" to (\\w+)', json.load(sys.stdin)['task']).groups()\n"
            f"assert (title,) in sqlite3.connect({self.database!r}).execute({self.query!r}, [user]).fetchall()\n"
        )
        Path("config.toml").write_text(f"[checks]\nassigned = 'python3 {Path.cwd()}/assigned.py'\n")

    def rows(self, sql, *values):
        with closing(sqlite3.connect(self.database)) as database:
            return [row[0] for row in database.execute(sql, values)]

    def tickets_of(self, user):
        return self.rows(self.query, user)

    def changes(self):
        return self.rows("SELECT object_repr FROM django_admin_log")

    def is_repeated_without_a_model(self):
        """After one run of TASK has been learned."""
        assert "Search is slow" in self.tickets_of("carol") and PASSWORD not in stored_runs()
        result = trodden("run", f'Assign the ticket "{OTHER}" to bob', "--url", self.url)
        assert (result["status"], result["model_calls"]) == ("done", 0), result["reason"]
        assert OTHER in self.tickets_of("bob") and self.changes() == ["Search is slow", OTHER]


TASK = 'Assign the ticket "Search is slow" to carol'
OTHER = "Invoice total is wrong"


@pytest.fixture
def desk(environment):
    with LIVE["fresh_app"](ROOT / "evals/apps/apps", "django-old") as app:
        yield Desk(app)


@pytest.fixture
def office(request, environment):
    """The small app, with its tools in the store."""
    if "store" in request.fixturenames:
        request.getfixturevalue("store")
    assert command("learn", offices.TOOLS)[0] == 0
    with offices.office() as app:
        yield app


def call(app, tool, *flags, **arguments):
    return trodden("call", tool, "--app", "office", "--url", app.url, *flags, *[f"--set={name}={value}" for name, value in arguments.items()])


@pytest.fixture
def in_window(environment, monkeypatch):
    """Gives the page that a command has opened in its window. That is a headless one with a port, for a test's mouse and keyboard."""
    Path("window").write_text(f'#!/bin/sh\nexec {shutil.which("chromium")} --headless --remote-debugging-port=0 "$@" 2>>{Path.cwd()}/window.log\n')
    Path("window").chmod(0o755)

    @contextmanager
    def start(playwright, *arguments):
        Path("window.log").write_text("")
        with subprocess.Popen([PROGRAM, *map(str, arguments), "--browser", Path("window").resolve()], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            window = playwright.connect_over_cdp(eventually(lambda: re.search(r"ws://\S+", Path("window.log").read_text()))[0])
            page = eventually(lambda: [page for context in window.contexts for page in context.pages if page.evaluate("location.protocol") == "http:"])[0]
            try:
                yield page
            finally:
                printed = process.communicate("\ny\n", timeout=120)[0]
            assert process.returncode == 0, printed

    return start


def ref(page, line):
    """The ref of the first element whose line in a session's page begins so."""
    found = re.search(rf"\[(\w+)\] {re.escape(line)}", page)
    assert found, f"{line}\n{page}"
    return found[1]


class Server:
    def __init__(self, *arguments):
        self.process = subprocess.Popen([PROGRAM, "serve", "--json", "--port", "0", *map(str, arguments)], stdout=subprocess.PIPE, stderr=open("server.log", "ab"))
        self.url = json.loads(self.process.stdout.readline())["url"]

    def send(self, path, body=None, **headers):
        """The status and the text."""
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): value for name, value in headers.items()}
        try:
            with urllib.request.urlopen(urllib.request.Request(self.url + path, data, headers)) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)


@contextmanager
def serving(*arguments):
    server = Server(*arguments)
    try:
        yield server
    finally:
        assert server.stop() == 0


def run_agent(environment, script, *arguments):
    """Runs a script of `agents` with the packages that scripts/test has installed for it, and gives its last line."""
    program = ["node"] if environment == "node" else [ROOT / "target/agents" / environment / "bin/python"]
    quiet = {"ANONYMIZED_TELEMETRY": "false", "BH_TELEMETRY": "0", "BH_UPDATE_CHECK": "0", "BROWSER_USE_NO_UPDATE_CHECK": "1", "BROWSER_USE_VERSION_CHECK": "false"}
    paths = {"PYTHONPATH": str(ROOT / "python"), "NODE_PATH": str(ROOT / "target/agents/node/node_modules"), "XDG_CONFIG_HOME": str(Path.cwd())}
    # A socket's path must be shorter than a test's folder is.
    with tempfile.TemporaryDirectory() as paths["BH_RUNTIME_DIR"]:
        ended = subprocess.run([*program, ROOT / "python/tests/agents" / script, *arguments], env=os.environ | quiet | paths, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stdout[-3000:] + ended.stderr[-6000:]
    return json.loads(ended.stdout.splitlines()[-1])


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, environment, monkeypatch):
    """TRODDEN_STORE, on each engine."""
    if request.param == "sqlite":
        yield os.environ["TRODDEN_STORE"]
        return
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TRODDEN_STORE", subprocess.check_output([ROOT / "scripts/postgres", "start", folder], text=True).strip())
        monkeypatch.setenv("XDG_DATA_HOME", str(Path.cwd()))
        yield os.environ["TRODDEN_STORE"]
        subprocess.run([ROOT / "scripts/postgres", "crash", folder], check=True)


def token(tenant, rights="read,write,run"):
    return trodden("token", "create", "--tenant", tenant, "--rights", rights)["token"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium"))
