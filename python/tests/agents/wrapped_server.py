"""An MCP server of the older era that asks for roots, waits to be cancelled, and changes its tools."""

import json
import sys

tools, waiting, cancelled, asking = ["roots", "wait", "cancelled", "grow"], [], [], None


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def say(request, value):
    send(id=request, result={"content": [{"type": "text", "text": json.dumps(value)}]})


for line in sys.stdin:
    message = json.loads(line)
    request, given = message.get("id"), message.get("params") or {}
    match message.get("method"), given.get("name"):
        case "initialize", _:
            send(id=request, result={"protocolVersion": "2025-11-25", "capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "inner", "version": "1"}})
        case "tools/list", _:
            send(id=request, result={"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in tools]})
        case "tools/call", "roots":
            asking = request
            send(id="roots", method="roots/list")
        case None, _:
            say(asking, message.get("result"))
        case "tools/call", "wait":
            waiting.append(request)
        case "notifications/cancelled", _:
            cancelled.append(given["requestId"])
        case "tools/call", "cancelled":
            say(request, bool(waiting) and cancelled == waiting)
        case "tools/call", "grow":
            tools.append("grown")
            send(method="notifications/tools/list_changed")
            say(request, None)
        case _ if request is not None:
            send(id=request, error={"code": -32601, "message": "no such method"})
