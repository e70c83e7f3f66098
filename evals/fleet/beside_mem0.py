#!/usr/bin/env python3
"""Time `recall` beside mem0's search, with the same embedding model and no chat model, on the same tasks.

The tasks are made from a file of real runs by giving their typed values new words. A query is such a task that neither
has seen, half of them with a word left out. Neither is told the app. mem0 is right if its best hit was made from the
same run, and Trodden if it recalls that run's last workflow. It needs mem0ai and sentence-transformers.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from generate import Server, learn, post, word

os.environ |= {"MEM0_TELEMETRY": "false", "OPENAI_API_KEY": "unused", "OPENAI_BASE_URL": "http://127.0.0.1:1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def varied(seed: dict[str, Any], chance: random.Random) -> dict[str, Any]:
    task, steps = seed["task"], [{key: step[key] for key in ("action", "target", "value") if key in step} for step in seed["steps"]]
    for step in steps:
        if step["action"] == "fill" and len(step.get("value", "")) > 3 and step["value"] in task:
            task, step["value"] = task.replace(step["value"], new := word(chance).title()), new
    return {"app": seed["app"], "task": task, "steps": steps, "outcome": {"success": True, "evidence": "person"}}


def score(find: Callable[[str, int], bool], queries: list[tuple[str, int]]) -> dict[str, float]:
    """The second pass finds each query's embedding in a cache."""
    result: dict[str, float] = {}
    for name in ("ms", "embedded_ms"):
        times, rights = [], []
        for query, seed in queries:
            start = time.perf_counter()
            rights.append(find(query, seed))
            times.append(1000 * (time.perf_counter() - start))
        result |= {name: round(statistics.median(times), 2), f"mean_{name}": round(statistics.mean(times), 2), "right": round(100 * statistics.mean(rights), 1)}
    return result


def of_trodden(program: str, runs: list[dict[str, Any]], kinds: int, queries: list[tuple[str, int]], store: str) -> dict[str, float]:
    learn(program, store, (run | {"id": f"r{number}"} for number, run in enumerate(runs)))
    routes = [json.loads(subprocess.check_output([program, "show", f"r{number}", "--json", "--store", store]))["route"] for number in range(len(runs) - kinds, len(runs))]
    last = {number % kinds: route[-1] if route else None for number, route in enumerate(routes, len(runs) - kinds)}
    server = Server(program, store)
    try:
        post(server.connection, "list", b"{}")
        return score(lambda query, seed: last[seed] in json.loads(post(server.connection, "recall", json.dumps({"task": query}).encode())[1])["workflows"], queries)
    finally:
        server.stop()


def of_mem0(runs: list[dict[str, Any]], kinds: int, queries: list[tuple[str, int]], folder: str) -> dict[str, float]:
    from mem0 import Memory

    embedder = {"provider": "huggingface", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}}
    vectors = {"provider": "qdrant", "config": {"path": f"{folder}/qdrant", "embedding_model_dims": 384}}
    memory = Memory.from_config({"embedder": embedder, "vector_store": vectors, "history_db_path": f"{folder}/history.db"})
    model, embed = memory.embedding_model.model, memory.embedding_model.embed
    tasks = [run["task"] for run in runs]
    known = dict(zip(tasks, model.encode(tasks).tolist(), strict=True))
    memory.embedding_model.embed = lambda text, *_: known[text]
    for number, task in enumerate(tasks):
        memory.add(task, user_id="user", infer=False, metadata={"seed": number % kinds})
    memory.embedding_model.embed = cache(embed)
    return score(lambda query, seed: [hit["metadata"]["seed"] for hit in memory.search(query, filters={"user_id": "user"}, top_k=1)["results"]] == [seed], queries)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", help="JSON Lines whose steps have targets")
    parser.add_argument("--bin", default="trodden")
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--queries", type=int, default=300)
    parser.add_argument("--only", choices=["trodden", "mem0"])
    args = parser.parse_args()
    chance = random.Random(1)
    seeds = [run for run in map(json.loads, open(args.runs)) if varied(run, chance)["task"] != run["task"]]
    runs = [varied(seeds[number % len(seeds)], chance) for number in range(args.tasks)]
    queries = []
    for number in range(args.queries):
        words = varied(seeds[seed := chance.randrange(len(seeds))], chance)["task"].split()
        dropped = chance.randrange(len(words)) if number % 2 else -1
        queries.append((" ".join(own for at, own in enumerate(words) if at != dropped), seed))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MEM0_DIR"] = scratch
        trodden = args.only != "mem0" and of_trodden(args.bin, runs, len(seeds), queries, f"{scratch}/memory.db")
        print(json.dumps({"tasks": len(runs), "kinds": len(seeds), "trodden": trodden, "mem0": args.only != "trodden" and of_mem0(runs, len(seeds), queries, scratch)}))
