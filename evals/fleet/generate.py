"""What the fleet's measurements share: distinct runs made by varying real ones, and a server to send them to."""

import http.client
import json
import lzma
import random
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
OPENINGS = ["", "Please ", "Now ", "Kindly "]
# How many lines of a page's tree are kept on each side of the step's element.
REACH = 12


def word(chance: random.Random) -> str:
    return "".join(chance.choices(SYLLABLES, k=3))


def _small(page: dict[str, Any], ref: str | None) -> dict[str, Any]:
    lines = page["tree"].splitlines()
    at = next((number for number, line in enumerate(lines) if f"[ref={ref}]" in line), REACH)
    return page | {"tree": "\n".join(lines[max(0, at - REACH) : at + REACH])}


def _seeds() -> list[list[str]]:
    """The scripted runs of each real app, with small pages."""
    apps = []
    for file in sorted((ROOT / "evals/suites/runs").glob("*.xz")):
        runs = [json.loads(line) for line in lzma.open(file)]
        for run in runs:
            run.pop("id", None), run.pop("meta", None)
            run["steps"] = [step | {"page": _small(step["page"], step.get("ref"))} if step.get("page") else step for step in run["steps"]]
            run["final_page"] = _small(run["final_page"], None)
        apps.append([json.dumps(run) for run in runs])
    return apps


SEEDS = _seeds()


def varied(app: int, chance: random.Random) -> dict[str, Any]:
    """One of the app's kinds of run, with new quoted values and one of four openings. One in ten fails."""
    text = chance.choice(SEEDS[app % len(SEEDS)])
    for value in re.findall(r'"([\w .,-]{4,})"', json.loads(text)["task"]):
        text = text.replace(value, f"{word(chance).title()} {word(chance)}")
    run: dict[str, Any] = json.loads(text)
    opening = chance.choice(OPENINGS)
    task = opening + run["task"][0].lower() + run["task"][1:] if opening and not run["task"].endswith("?") else run["task"]
    run["final_page"]["tree"] += f"\n- text: {word(chance)} {word(chance)}"
    return run | {"app": f"app-{app}", "task": task, "outcome": {"success": chance.random() > 0.1, "evidence": "check"}}


def stream(apps: int, count: int, seed: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(seed)
    return (varied(number % apps, chance) for number in range(count))


def learn(program: str, store: str, runs: Iterator[dict[str, Any]]) -> None:
    with subprocess.Popen([program, "learn", "-", "--json", "--store", store], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as learning:
        assert learning.stdin
        learning.stdin.writelines(json.dumps(run) + "\n" for run in runs)
    assert learning.returncode == 0


class Server:
    def __init__(self, program: str, store: str, port: int = 0) -> None:
        self.process = subprocess.Popen([program, "serve", "--json", "--port", str(port), "--store", store], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            raise ConnectionError(f"the server ended with {self.process.wait()}")
        self.port = int(json.loads(line)["url"].rsplit(":", 1)[1])
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port)

    def peak_megabytes(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1000

    def stop(self) -> None:
        self.connection.close()
        self.process.terminate()
        self.process.wait()


def post(connection: http.client.HTTPConnection, operation: str, body: bytes) -> tuple[int, bytes]:
    connection.request("POST", f"/v1/{operation}", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, response.read()
