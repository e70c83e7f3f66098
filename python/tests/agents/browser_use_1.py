"""browser-use 1.0 with a scripted model. Arguments: the app and the task. It prints what the model was sent."""

import asyncio
import json
import os
import shutil
import sys

from browser_harness import _ipc, helpers
from browser_use import Agent, Browser
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from trodden.browser_use import run_with_memory

# The two names that browser-use needs and browser-harness 0.1.13 lacks; scripts/agents says why it is that version.
vars(_ipc).setdefault("owner", lambda: "default")
vars(helpers).setdefault("PAGE_INFO_ROOT_WAIT_S", 1)

URL, TASK = sys.argv[1:]
CELL = f"""
import time
def click(element):
    x, y = js(f"(() => {{{{ const e = {{element}}; e.scrollIntoView(); const b = e.getBoundingClientRect(); return [b.x + b.width / 2, b.y + b.height / 2] }}}})()")
    click_at_xy(x, y)
    time.sleep(1)
    wait_for_load()
new_tab({URL!r})
wait_for_load()
click("id_username")
type_text("admin")
click("id_password")
type_text({os.environ["TRODDEN_SECRET_PASSWORD"]!r})
click("document.querySelector('[type=submit]')")
for name in ["Tickets", "Search is slow"]:
    click(f"[...document.links].find(link => link.text === '{{name}}')")
js("id_assignee.value = [...id_assignee.options].find(option => option.text === 'carol').value; id_assignee.dispatchEvent(new Event('change', {{bubbles: true}}))")
click("document.querySelector('[name=_save]')")
"""
prompts = []


def scripted(messages, info):
    prompts.append(f"{info.instructions}\n{messages}")
    [field] = next(tool for tool in info.output_tools if tool.name == "finish").parameters_json_schema["required"][:1]
    return ModelResponse([ToolCallPart("python", {"code": CELL}) if len(prompts) == 1 else ToolCallPart("finish", {field: "Done."})])


async def main():
    browser = Browser("chromium", headless=True, executable_path=shutil.which("chromium"))
    history = await run_with_memory(Agent(TASK, FunctionModel(scripted), browser=browser, judge=False), check=lambda: True, max_steps=5)
    print(json.dumps({"success": history.is_done(), "errors": history.errors(), "prompts": prompts}))


asyncio.run(main())
