"""browser-use 0.13 with a scripted model. Arguments: the app and the task. It prints what the model was sent."""

import asyncio
import json
import os
import re
import shutil
import sys

from browser_use import Agent, Browser
from browser_use.llm.views import ChatInvokeCompletion

from trodden.browser_use import run_with_memory

URL, TASK = sys.argv[1:]
TURNS = [
    [("input", "id=id_username", "admin"), ("input", "id=id_password", "<secret>password</secret>"), ("click", "value=Log in", None)],
    [("click", r"<a[^\n]*\n\s*Tickets", None)],
    [("click", r"<a[^\n]*\n\s*Search is slow", None)],
    [("select_dropdown", "name=assignee", "carol")],
    [("click", "name=_save", None)],
]


class Scripted:
    model = name = model_name = provider = "scripted"
    _verified_api_keys = True
    prompts = []

    async def ainvoke(self, messages, output_format=None, **_):
        self.prompts.append("\n".join(message.text for message in messages[1:]))
        actions = [{"done": {"text": "Done.", "success": True}}]
        if len(self.prompts) <= len(TURNS):
            actions = [{name: {"index": self.index(mark)} | ({"text": text} if text else {})} for name, mark, text in TURNS[len(self.prompts) - 1]]
        return ChatInvokeCompletion(completion=output_format(evaluation_previous_goal="", memory="", next_goal="", action=actions), usage=None)

    def index(self, mark):
        return int(re.search(rf"\[(\d+)\][^\n]*?{mark}", self.prompts[-1].split("<browser_state>")[-1])[1])


async def main():
    browser = Browser(executable_path=shutil.which("chromium"), headless=True, chromium_sandbox=False, enable_default_extensions=False, user_data_dir=None)
    secrets = {"password": os.environ["TRODDEN_SECRET_PASSWORD"]}
    agent = Agent(TASK, Scripted(), browser=browser, sensitive_data=secrets, initial_actions=[{"navigate": {"url": URL}}], use_judge=False, use_vision=False, max_failures=1)
    history = await run_with_memory(agent, check=lambda: True, max_steps=8)
    history.save_to_file("history.json")
    print(json.dumps({"success": history.is_successful(), "prompts": Scripted.prompts}))


asyncio.run(main())
