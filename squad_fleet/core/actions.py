"""The actions that a policy can list, and the point at which it can stop one."""

COMMIT_PUSH = "commit.push"
PR_CREATE = "pr.create"
ISSUE_CREATE = "issue.create"
DELEGATION_CREATE = "delegation.create"
MEMORY_UPDATE = "memory.update"
TRIGGER_FIRE = "trigger.fire"
MCP_CALL = "mcp.call"
"""Covers every call. Each is named `mcp.<server>.<tool>`."""
AGENT_READS = "agent.run.readonly"
AGENT_WRITES = "agent.run.write"
BUDGET_SPEND = "budget.spend"

OUTWARD = (
    COMMIT_PUSH,
    PR_CREATE,
    ISSUE_CREATE,
    DELEGATION_CREATE,
    MEMORY_UPDATE,
    TRIGGER_FIRE,
    MCP_CALL,
)
INWARD = (AGENT_READS, AGENT_WRITES, BUDGET_SPEND)
"""These change nothing outside, so they need no approval unless a policy asks for it."""

_BROADER = {COMMIT_PUSH: ["branch.create"], DELEGATION_CREATE: [ISSUE_CREATE]}


def listed_as(name: str) -> list[str]:
    """List the entries of a policy that cover this action, the most specific first."""
    if name.startswith("mcp."):
        return [name, ".".join(name.split(".")[:2]), MCP_CALL, "api.external"]
    return [name, *_BROADER.get(name, [])]


def happens_each_time(name: str) -> bool:
    """Tell whether a repeat has an effect of its own. Every other action is an "ensure"."""
    return name.startswith("mcp.") or name in INWARD
