#!/usr/bin/env python3
"""Time `next`, `learn` and a command's `recall` on a large store, beside a store of 1,000 runs over the same apps.

Each probe is a new run: `next` at each of its steps and then `learn`, over HTTP. The two stores take turns, so that
both meet the same machine. TRODDEN_EMBEDDINGS says whether a model is used.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from generate import Server, learn, post, stream, varied


def timed(server: Server, operation: str, fields: object) -> float:
    body, start = json.dumps(fields).encode(), time.perf_counter()
    status, reply = post(server.connection, operation, body)
    assert status == 200, reply
    return 1000 * (time.perf_counter() - start)


def measure(program: str, apps: int, runs: int, probes: int, folder: Path) -> dict[str, object]:
    stores = {count: str(folder / f"{apps}-{count}.db") for count in (1000, runs)}
    for count, store in stores.items():
        if not Path(store).exists():
            learn(program, store, stream(apps, count, seed=1))
    servers, chance = {count: Server(program, store) for count, store in stores.items()}, random.Random()
    times: dict[tuple[str, int], list[float]] = defaultdict(list)
    try:
        for server in servers.values():
            timed(server, "list", {})
        for probe in range(probes):
            run = varied(chance.randrange(apps), chance)
            for count, server in servers.items():
                for at, step in enumerate(run["steps"]):
                    situation = {"app": run["app"], "task": run["task"], "steps": run["steps"][:at], "page": step.get("page") or {}}
                    times["next", count].append(timed(server, "next", situation))
                times["learn", count].append(timed(server, "learn", run))
                for name, flags in [("recall --app", ["--app", run["app"]]), ("recall", [])] if probe % 10 == 0 else []:
                    start = time.perf_counter()
                    subprocess.run([program, "recall", run["task"], "--store", stores[count], *flags], capture_output=True, check=True)
                    times[name, count].append(1000 * (time.perf_counter() - start))
        result: dict[str, object] = {"apps": apps, "runs": runs, "server_mb": servers[runs].peak_megabytes(), "store_mb": Path(stores[runs]).stat().st_size // 10**6}
    finally:
        for server in servers.values():
            server.stop()
    for name, share in [("next", 95), ("learn", 95), ("recall --app", 50), ("recall", 50)]:
        small, large = (statistics.quantiles(times[name, count], n=100)[share - 1] for count in stores)
        result[f"{name} p{share} ms"] = {"small": round(small, 2), "large": round(large, 2), "ratio": round(large / small, 2)}
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="trodden")
    parser.add_argument("--sizes", nargs="+", default=["200:100000", "1:10000"], metavar="APPS:RUNS")
    parser.add_argument("--probes", type=int, default=300)
    parser.add_argument("--keep", type=Path, help="a folder in which the stores are kept and found again")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for size in args.sizes:
            apps, runs = map(int, size.split(":"))
            print(json.dumps(measure(args.bin, apps, runs, args.probes, args.keep or Path(scratch))), flush=True)
