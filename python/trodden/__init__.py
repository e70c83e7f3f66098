"""A workflow memory for web agents.

`Memory` and `AsyncMemory` start the `trodden` program that comes with this package, or call a server.
`trodden.browser_use` and `trodden.browsergym` give memory to agents of those libraries.
"""

from ._memory import AsyncMemory, Memory
from ._transport import TroddenError

__all__ = ["AsyncMemory", "Memory", "TroddenError"]
