"""A scripted episode of each task teaches memory, and then memory's suggestions alone play others. Argument: MiniWoB's URL."""

import json
import os
import re
import shutil
import sys

import browsergym.miniwob  # noqa: F401
import gymnasium
from browsergym.utils.obs import flatten_axtree_to_str
from playwright.sync_api import BrowserType

from trodden import Memory
from trodden.browsergym import WithMemory

os.environ["MINIWOB_URL"] = sys.argv[1]
# BrowserGym launches a second browser for its chat, and takes no options for that one.
launch = BrowserType.launch
BrowserType.launch = lambda self, **options: launch(self, **options | {"executable_path": shutil.which("chromium"), "headless": False, "args": ["--headless"]})


def solution(task, observation):
    tree, values = flatten_axtree_to_str(observation["axtree_object"]), re.findall('"(.*?)"', observation["goal_object"][0]["text"])
    fields, [button] = re.findall(r"\[(\w+)\] (?:textbox|combobox)", tree), re.findall(r"\[(\w+)\] button", tree)
    if task == "choose-list":
        return [f"select_option({fields[0]!r}, options=[{observation['goal_object'][0]['text'].split(' from')[0].removeprefix('Select ')!r}])", f"click({button!r})"]
    return [*(f"fill({field!r}, {value!r})" for field, value in zip(fields, values, strict=True)), f"click(bid={button!r})"]


results = {}
with Memory() as memory:
    for task in ["enter-text", "choose-list"]:
        env = WithMemory(gymnasium.make(f"browsergym/miniwob.{task}", pre_observation_delay=0.0, slow_mo=0), memory, app=task)
        observation, info = env.reset(seed=1)
        rewards = [[env.step(action)[1] for action in solution(task, observation)][-1]]
        for seed in (2, 3):
            observation, info = env.reset(seed=seed)
            goal, reward, is_over = observation["goal"], 0, False
            while not is_over and info["trodden"]["code"]:
                _, reward, is_over, _, info = env.step(info["trodden"]["code"])
            rewards.append(reward)
        env.close()
        results[task] = {"rewards": rewards, "goal": goal}
print(json.dumps(results))
