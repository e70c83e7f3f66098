#!/usr/bin/env python3
"""Have 64 clients teach servers that keep being killed, and check that every acknowledged run is stored once.

With postgres there are two servers, and the database crashes twice too. With sqlite there are eight on one file. Half of
the runs that got no answer are sent again. Afterwards each workflow's counts must be those of a fresh store that
learns the same runs.
"""

import argparse
import http.client
import json
import os
import random
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from generate import ROOT, Server, post, varied

CLIENTS, KILLS, APPS = 64, 20, 20


def client(number: int, ports: list[int], end: float, acknowledged: list[str], answers: list[int]) -> None:
    chance = random.Random(number)
    while time.time() < end:
        run: dict[str, Any] = varied(chance.randrange(APPS), chance) | {"id": f"{number}-{chance.getrandbits(48)}"}
        for operation, fields in [("next", {"app": run["app"], "task": run["task"], "page": run["steps"][0]["page"]}), ("learn", run)]:
            while True:
                status, connection = 0, http.client.HTTPConnection("127.0.0.1", chance.choice(ports), timeout=120)
                with suppress(OSError, http.client.HTTPException):
                    status, _ = post(connection, operation, json.dumps(fields).encode())
                connection.close()
                answers.append(status)
                if status == 200 or chance.random() < 0.5:
                    break
                time.sleep(0.1)
        if status == 200:
            acknowledged.append(run["id"])
        time.sleep(chance.random())


def soak(program: str, engine: str, seconds: int, folder: str) -> dict[str, object]:
    def postgres(order: str) -> str:
        return subprocess.check_output([ROOT / "scripts/postgres", order, folder], text=True).strip() if engine == "postgres" else ""

    store, end = postgres("start") or f"{folder}/memory.db", time.time() + seconds
    servers = [Server(program, store) for _ in range(2 if engine == "postgres" else 8)]
    acknowledged: list[str] = []
    answers: list[int] = []
    clients = [threading.Thread(target=client, args=(number, [server.port for server in servers], end, acknowledged, answers)) for number in range(CLIENTS)]
    try:
        for thread in clients:
            thread.start()
        for kill in range(KILLS):
            time.sleep(max(0, end - time.time()) / (KILLS + 1 - kill))
            victim = servers[kill % len(servers)]
            victim.process.kill()
            victim.process.wait()
            servers[kill % len(servers)] = Server(program, store, victim.port)
            if kill in (KILLS // 3, 2 * KILLS // 3):
                time.sleep(1)
                postgres("crash")
                postgres("start")
        for thread in clients:
            thread.join()

        def trodden(*arguments: str, lines: bytes = b"") -> bytes:
            return subprocess.run([program, *arguments, "--json"], input=lines, stdout=subprocess.PIPE, check=True).stdout

        runs = trodden("export", "--format", "runs", "--store", store)
        trodden("learn", "-", "--store", f"{folder}/fresh.db", lines=runs)
        is_consistent = trodden("list", "--store", store) == trodden("list", "--store", f"{folder}/fresh.db")
    finally:
        for server in servers:
            server.stop()
        postgres("stop")
    stored = Counter(json.loads(line)["id"] for line in runs.splitlines())
    lost, twice = sum(run not in stored for run in acknowledged), sum(count > 1 for count in stored.values())
    return {"engine": engine, "seconds": seconds, "acknowledged": len(acknowledged), "lost": lost, "twice": twice, "consistent": is_consistent, "answers": Counter(answers)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=["postgres", "sqlite"])
    parser.add_argument("--bin", default="trodden")
    parser.add_argument("--seconds", type=int, default=600)
    args = parser.parse_args()
    os.environ.setdefault("TRODDEN_EMBEDDINGS", "off")
    with tempfile.TemporaryDirectory() as scratch:
        result = soak(args.bin, args.engine, args.seconds, scratch)
    print(json.dumps(result))
    raise SystemExit(bool(result["lost"] or result["twice"] or not result["consistent"] or not result["acknowledged"]))
