"""A real MCP server that keeps memories in its home directory and ignores the tags of a search."""

import json
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("memory")
store = Path.home() / "memories.json"
memories = json.loads(store.read_text()) if store.exists() else []
ABOUT_MONEY = {"cost", "cents", "tax"}


def score(query, content):
    both = all(ABOUT_MONEY & set(text.lower().split()) for text in (query, content))
    return 1.0 if query == content else 0.8 if both else 0.2


@server.tool()
def save_memory(content: str, tags: list[str], metadata: dict) -> str:
    memories.append({"content": content, "tags": tags, "metadata": metadata})
    store.write_text(json.dumps(memories))
    return "saved"


@server.tool()
def search_memory(query: str, limit: int) -> str:
    found = [memory | {"score": score(query, memory["content"])} for memory in memories]
    return json.dumps(found[:limit]) if found else "Nothing was found."


server.run()
