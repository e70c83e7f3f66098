#!/usr/bin/env python3
"""Time `learn` on one app with 300 kinds of task, and on one with ten times as many.

The kinds share a small vocabulary, a menu and one address, as in a single-page app, so that each has much in common with others.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from typing import Any

from generate import learn, word


def page(*lines: str) -> dict[str, str]:
    return {"url": "http://app.test/", "tree": "\n".join(f"- {line}" for line in lines)}


def kinds(count: int) -> Iterator[dict[str, Any]]:
    """One run of each. Most change a field, and one in five asks for one."""
    chance = random.Random(1)
    verbs, nouns, fields = ([word(chance) for _ in range(size)] for size in (40, 60, 300))
    for number in range(count):
        verb, noun, field = chance.choice(verbs).title(), chance.choice(nouns), chance.choice(fields)
        record, value = word(chance).title(), word(chance)
        form = page(f'heading "{record}"', f'textbox "{field}" [ref=a]', f'button "{verb}" [ref=b]')
        steps = [{"page": page(f'link "{name}" [ref=a]', 'link "Help" [ref=b]'), "action": "click", "ref": "a"} for name in ("Menu", noun, record)]
        run = {"app": "app", "outcome": {"success": True, "evidence": "check"}, "final_page": page(f'heading "{record}"', f"text: {field}: {value}")}
        if number % 5 == 0:
            yield run | {"task": f'What is the {field} of the {noun} "{record}"?', "steps": steps, "answer": value}
        else:
            write = [{"page": form, "action": "fill", "ref": "a", "value": value}, {"page": form, "action": "click", "ref": "b"}]
            yield run | {"task": f'{verb} the {noun} "{record}" with the {field} "{value}"', "steps": [*steps, *write]}


def measure(program: str, count: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        learn(program, f"{scratch}/memory.db", kinds(count))
        seconds = time.perf_counter() - start
        [app] = json.loads(subprocess.check_output([program, "app", "--json", "--store", f"{scratch}/memory.db"]))
    return {"runs": count, "intents": app["intents"], "seconds": round(seconds, 2)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="trodden")
    parser.add_argument("--kinds", type=int, default=300)
    args = parser.parse_args()
    small, large = measure(args.bin, args.kinds), measure(args.bin, 10 * args.kinds)
    print(json.dumps({"small": small, "large": large, "ratio": round(large["seconds"] / small["seconds"], 1)}))
