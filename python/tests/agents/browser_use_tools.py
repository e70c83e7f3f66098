"""Either version of browser-use, with a scripted model that calls a learned tool. Arguments: the app and the task."""

import asyncio
import json
import shutil
import sys
from importlib.metadata import version

from browser_use import Agent, Browser, Tools

from trodden import Memory, Toolbox
from trodden.browser_use import add_tools, run_with_memory

URL, TASK = sys.argv[1:]
NAME, ARGUMENTS = "trodden_assign_ticket", {"title": "Search is slow", "assignee": "carol"}
prompts, schemas = [], []


def agent_0(tools):
    from browser_use.llm.schema import SchemaOptimizer
    from browser_use.llm.views import ChatInvokeCompletion

    class Scripted:
        model = name = model_name = provider = "scripted"
        _verified_api_keys = True

        async def ainvoke(self, messages, output_format=None, **_):
            prompts.append("\n".join(message.text for message in messages[1:]))
            schemas.append(SchemaOptimizer.create_optimized_json_schema(output_format))
            action = {NAME: ARGUMENTS} if len(prompts) == 1 else {"done": {"text": "Done.", "success": True}}
            return ChatInvokeCompletion(completion=output_format(evaluation_previous_goal="", memory="", next_goal="", action=[action]), usage=None)

    browser = Browser(executable_path=shutil.which("chromium"), headless=True, chromium_sandbox=False, enable_default_extensions=False, user_data_dir=None)
    return Agent(TASK, Scripted(), browser=browser, tools=tools, use_judge=False, use_vision=False, max_failures=1)


def agent_1(tools):
    from browser_harness import _ipc
    from pydantic_ai.messages import ModelResponse, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    # As in browser_use_1.py.
    vars(_ipc).setdefault("owner", lambda: "default")

    def scripted(messages, info):
        prompts.append(str(messages))
        schemas.append({tool.name: tool.parameters_json_schema for tool in info.function_tools})
        [field] = next(tool for tool in info.output_tools if tool.name == "finish").parameters_json_schema["required"][:1]
        return ModelResponse([ToolCallPart(NAME, ARGUMENTS) if len(prompts) == 1 else ToolCallPart("finish", {field: "Done."})])

    return Agent(TASK, FunctionModel(scripted), browser=Browser("chromium", headless=True, executable_path=shutil.which("chromium")), tools=tools, judge=False)


async def main():
    with Memory() as memory:
        tools = add_tools(Tools(), Toolbox(memory, "helpdesk", url=URL))
        agent = (agent_0 if version("browser-use").startswith("0.") else agent_1)(tools)
        await run_with_memory(agent, memory, app="helpdesk", check=lambda: True, max_steps=3)
    print(json.dumps({"schema": json.dumps(schemas[0]), "told": prompts[-1]}))


asyncio.run(main())
