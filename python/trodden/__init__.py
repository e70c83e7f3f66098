"""A workflow memory for web agents.

`Memory` and `AsyncMemory` start the `trodden` program that comes with this package, or call a server.
`Toolbox` hands an app's tools to a function-calling model, and `python -m trodden.functions` writes them as typed functions.
`trodden.browser_use` and `trodden.browsergym` give memory to agents of those libraries.
"""

from ._memory import AsyncMemory, Memory
from ._toolbox import Toolbox
from ._transport import TroddenError

__all__ = ["AsyncMemory", "Memory", "Toolbox", "TroddenError"]
