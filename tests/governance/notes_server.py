"""An MCP server with two tools, in a few lines of JSON-RPC."""

import json
import sys

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("find", "erase")]

for request in map(json.loads, sys.stdin):
    given = request.get("params", {})
    results = {
        "initialize": {
            "protocolVersion": given.get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        },
        "tools/list": {"tools": TOOLS},
        "tools/call": {"content": [{"type": "text", "text": f"ran {given.get('name')}"}]},
    }
    if "id" in request:
        known = results.get(request["method"])
        answer = {"result": known} if known else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
