"""Prints a module with a typed function for each ready tool of an app. A server's token is read from TRODDEN_TOKEN."""

import argparse
import keyword
import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import Memory, TroddenError
from ._toolbox import ready_tools
from .types import Tool

__all__: list[str] = []

_HEAD = '''"""Written by `python -m trodden.functions`. Run it again when the app's tools have changed."""

import datetime  # noqa: F401
import typing

import trodden
import trodden.types


class Tools:
    def __init__(self, memory: trodden.Memory, *, url: str | None = None, username: str | None = None, check: str | None = None) -> None:
        self._memory = memory
        self._place: dict[str, typing.Any] = {"url": url, "username": username, "check": check}
'''
# A method with one of these names would hide it from the annotations of the methods after it.
_USED_IN_ANNOTATIONS = {"bool", "datetime", "float", "list", "str", "trodden", "typing"}


def _identifiers(names: Iterable[str], reserved: set[str]) -> dict[str, str]:
    """A name may hold a hyphen or be a keyword."""
    chosen: dict[str, str] = {}
    for name in sorted(names, key=lambda name: "-" in name):
        identifier = name.replace("-", "_")
        while keyword.iskeyword(identifier) or identifier in reserved or identifier in chosen.values():
            identifier += "_"
        chosen[name] = identifier
    return chosen


def _annotation(schema: Mapping[str, Any]) -> str:
    if "items" in schema:
        return f"list[{_annotation(schema['items'])}]"
    if "enum" in schema:
        return f"typing.Literal{schema['enum']!a}"
    if schema.get("format") == "date":
        return "datetime.date"
    return "float" if schema["type"] == "number" else "str"


def _method(identifier: str, tool: Tool) -> str:
    """An app's words stand only in string literals, which are escaped to ASCII and so survive any terminal."""
    properties, required = tool["parameters"]["properties"], tool["parameters"]["required"]
    own = _identifiers(properties, {"self", "request_key", "new_options"})
    parameters = "".join(f"        {own[name]}: {_annotation(schema)}{'' if name in required else ' | None = None'},\n" for name, schema in properties.items())
    values = ", ".join(f"{name!a}: {own[name]}" for name in properties)
    return f"""
    def {identifier}(
        self,
        *,
{parameters}        request_key: str | None = None,
        new_options: bool = False,
    ) -> trodden.types.Result:
        {tool["description"]!a}
        return self._memory.call({tool["name"]!a}, {{{values}}}, app={tool["app"]!a}, key=request_key, new_options=new_options, **self._place)
"""


def _module(tools: list[Tool]) -> str:
    identifiers = _identifiers((tool["name"] for tool in tools), _USED_IN_ANNOTATIONS)
    return _HEAD + "".join(_method(identifiers[tool["name"]], tool) for tool in tools)


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m trodden.functions", description=__doc__)
    parser.add_argument("app")
    parser.add_argument("--store")
    parser.add_argument("--tenant", metavar="NAME")
    parser.add_argument("--server", metavar="URL")
    args = parser.parse_args()
    try:
        with Memory(args.store, tenant=args.tenant, url=args.server, token=os.environ.get("TRODDEN_TOKEN")) as memory:
            print(_module(ready_tools(memory, args.app)), end="")
    except (TroddenError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    _main()
