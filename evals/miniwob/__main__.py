"""Score typed calls on MiniWoB++: record three scripted examples of a task, call it on new seeds, and read the page's own reward.

Usage: target/python/bin/python evals/miniwob [TASK...] [--half develop|test] [--seeds 20] [--bin trodden] [--keep FOLDER] [--prove] [--list]

It needs Playwright for Python and Chromium. It prints a line a call and a table to stderr, and one JSON summary to stdout.

The tasks   Of the 130 in miniwob 1.1.0, all that can be done from their arguments with no reasoning and no pixels, whether or not
            Trodden has a step for them. So on every seed, a pattern must turn the sentence into a call, and a script must do it on
            elements that it knows by their text, their markup or their place in a list. It may look for an argument behind tabs or
            pages, step a control to a value, and copy a text. It may not compare, calculate or interpret, nor judge a colour, a
            shape or a position. --list gives the others, each with its reason.
The halves  In alphabetical order, the tasks go to `develop` and `test` in turn. Only `develop` is for changing Trodden.
Examples    Three a task, with real input events, on the first seeds from 1 that fit. The task's wordings take turns, and a task with
            more than three gets one example of each. A list has two items or more. Wordings that ask for different steps are
            different tools. Nothing is edited, mended or rehearsed.
Calls       On the seeds from 1001, each with a fresh copy of the store and `--timeout 5`. Dates and times are given as in
            ISO 8601, and "2nd" as 2. flaws.py passes over the few seeds on which a person could fail too.
The pages   They are the benchmark's own, with episode.js: the seed is in the address, the episode starts by itself, and it has no
            time limit.
The reward  The page logs its raw reward to the console, and the evaluation listens there over its own connection to the browser.
            Trodden doesn't read the console, no request carries the reward, and the score board is hidden. So a right episode and a
            wrong one look the same to it. It is told only that an example succeeded.

right          it said `done`, and the reward is 1
unproven       it didn't say `done`, and the reward is 1: a success by the benchmark's measure, but not for a caller
stopped        it didn't say `done`, and the episode is still open
wrong          it didn't say `done`, and ended the episode with less than 1
false_success  it said `done`, and the reward is less or missing: the worst
"""

import argparse
import itertools
import json
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pages
from browser import Browser, launch
from commands import Trodden
from flaws import is_flawed
from hands import Hands
from playwright.sync_api import Error as DriverError
from sentences import Call, call_of
from tasks import CHOSEN, HALVES, LEFT_OUT

EXAMPLES = 3
FIRST_NEW_SEED = 1001
PERSON_PAUSE_MS = 300
VERDICTS = ("right", "unproven", "stopped", "wrong", "false_success")


class Episode(NamedTuple):
    seed: int
    sentence: str
    call: Call


def say(line: str) -> None:
    print(line, file=sys.stderr)


def perform(browser: Browser, call: Call, pause_ms: int) -> bool:
    """Does the open episode by its script, and tells whether that earned the reward."""
    try:
        call.form.script(Hands(browser.page, pause_ms), **call.arguments)
    except DriverError as error:
        say(f"    the script failed: {error.message[:300]}")
    return browser.reward() == 1


def episodes(browser: Browser, task: str, first_seed: int) -> Iterator[Episode]:
    """Each is open in the browser when it is given."""
    for seed in itertools.count(first_seed):
        sentence = browser.open(task, seed)
        call = call_of(CHOSEN[task], sentence)
        if not is_flawed(Hands(browser.page, pause_ms=0), call):
            yield Episode(seed, sentence, call)


def examples(browser: Browser, task: str) -> Iterator[Episode]:
    forms = CHOSEN[task]
    fitting = (own for own in episodes(browser, task, 1) if all(len(value) > 1 for value in own.call.arguments.values() if isinstance(value, list)))
    for form in itertools.islice(itertools.cycle(forms), max(EXAMPLES, len(forms))):
        yield next(own for own in fitting if own.call.form == form)


def new_episodes(browser: Browser, task: str, count: int) -> Iterator[Episode]:
    return itertools.islice(episodes(browser, task, FIRST_NEW_SEED), count)


def teach(trodden: Trodden, task: str, folder: Path) -> None:
    tools = set()
    for seed, _, call in examples(trodden.browser, task):
        said = trodden.record(call, partial(perform, trodden.browser, call, PERSON_PAUSE_MS), folder / f"example-{seed}.json")
        if trodden.browser.reward() != 1:
            sys.exit(f"miniwob: the script of {task} got no reward on seed {seed}\n{said}")
        (folder / f"example-{seed}.txt").write_text(said)
        tools.add(call.tool)
    for tool in tools:
        (folder / f"{tool}.toml").write_text(trodden.show(tool))


def verdict_of(status: str, reward: float | None) -> str:
    if status == "done":
        return "right" if reward == 1 else "false_success"
    if reward is None:
        return "stopped"
    return "unproven" if reward == 1 else "wrong"


def score(program: str, browser: Browser, task: str, seeds: int, folder: Path) -> Counter[str]:
    learned = folder / "store"
    learned.mkdir(parents=True)
    teach(Trodden(program, browser, learned / "memory.db"), task, folder)
    verdicts: Counter[str] = Counter()
    for seed, sentence, call in new_episodes(browser, task, seeds):
        browser.leave()
        with tempfile.TemporaryDirectory(prefix="miniwob-store-") as copy:
            shutil.copytree(learned, copy, dirs_exist_ok=True)
            start = time.perf_counter()
            reply = Trodden(program, browser, Path(copy, "memory.db")).call(call, browser.address(task, seed))
            seconds = time.perf_counter() - start
        reward = browser.reward()
        browser.leave()
        verdict = verdict_of(reply.status, reward)
        verdicts[verdict] += 1
        say(f"{verdict:14}{seconds:5.1f}s {task} {seed} ({reply.status}, reward {reward}): {sentence}" + f"\n    {reply.reason}" * bool(reply.reason))
    return verdicts


def prove(browser: Browser, task: str, seeds: int) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    for seed, _, call in itertools.chain(examples(browser, task), new_episodes(browser, task, seeds)):
        verdict = "right" if perform(browser, call, pause_ms=0) else "wrong"
        verdicts[verdict] += 1
        say(f"{verdict:14}{task} {seed} (reward {browser.rewards}): {call.tool} {json.dumps(call.arguments, ensure_ascii=False)}")
    return verdicts


def summary(scores: dict[str, Counter[str]]) -> dict[str, object]:
    def figures(tasks: list[str]) -> dict[str, int]:
        total = sum((scores[task] for task in tasks if task in scores), Counter[str]())
        return {"episodes": total.total(), **{verdict: total[verdict] for verdict in VERDICTS}}

    return {
        **figures(list(scores)),
        "halves": {half: figures(tasks) for half, tasks in HALVES.items()},
        "tasks": {task: figures([task]) for task in scores},
    }


def table(scores: dict[str, Counter[str]]) -> str:
    rows = [("task", VERDICTS), *((task, tuple(str(own[verdict]) for verdict in VERDICTS)) for task, own in scores.items())]
    return "\n".join(f"{task:28}" + "".join(f"{cell:>14}" for cell in cells) for task, cells in rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="miniwob", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="only these tasks")
    parser.add_argument("--half", choices=HALVES, help="only this half")
    parser.add_argument("--seeds", type=int, default=20, metavar="COUNT", help="how many new seeds a task")
    parser.add_argument("--bin", default="trodden")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each task's examples, store and programs in this new folder")
    parser.add_argument("--prove", action="store_true", help="do the examples and the new seeds by the scripts, without Trodden, and exit with 1 unless all are right")
    parser.add_argument("--list", action="store_true", help="print the halves, and the tasks that are left out")
    args = parser.parse_args()
    if args.list:
        print(json.dumps({**HALVES, "left_out": LEFT_OUT}, indent=2))
        return
    offered = HALVES[args.half] if args.half else sorted(CHOSEN)
    if unknown := set(args.tasks) - set(offered):
        parser.error(f"not among the tasks: {', '.join(sorted(unknown))}")
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists already")

    html = pages.install()
    if sorted(itertools.chain(CHOSEN, *LEFT_OUT.values())) != sorted(page.stem for page in html.glob("miniwob/*.html")):
        sys.exit("miniwob: tasks.py must name each task of the benchmark once")
    with pages.serve(html) as port, launch(port) as browser, tempfile.TemporaryDirectory(prefix="miniwob-") as scratch:
        folder = args.keep or Path(scratch)
        scores = {task: prove(browser, task, args.seeds) if args.prove else score(args.bin, browser, task, args.seeds, folder / task) for task in args.tasks or offered}
    say(table(scores))
    print(json.dumps(summary(scores)))
    sys.exit(args.prove and any(own["wrong"] for own in scores.values()))


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))  # unwind, so that the browser is closed
    try:
        main()
    except (OSError, DriverError) as error:
        sys.exit(f"miniwob: {error}")
