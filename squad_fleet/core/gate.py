"""The actions that a policy can list, and the point at which it can stop one."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from squad_fleet.core.errors import Refused, Unfinished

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


@dataclass(frozen=True)
class PolicyAction:
    """Something that we are about to do, described for a policy and for whoever approves it."""

    name: str
    """As policies list it: `commit.push`, `pr.create`, `issue.create`, `memory.update`, ..."""
    summary: str
    content: str
    """What a person is shown. An approval holds for exactly this, so a rerun must repeat it."""
    issue: int | None = None
    """The issue whose work this is. An approval is asked for there, and resumes it."""
    count: int = 1
    files_changed: int = 0
    cost_usd: float = 0.0
    resume: Mapping[str, str] = field(default_factory=dict)
    """What is needed, beside `issue`, to start the work again once it is approved."""
    private: bool = False
    """It involves a private place, so a public repository must not show or store it."""


class AwaitingApproval(Unfinished):
    """A person has been asked; the job ends and is run again when they agree."""


class Denied(Refused):
    """A person has said no to exactly this."""


class Gate(Protocol):
    """Decides whether an action may start."""

    def permit(self, action: PolicyAction) -> AbstractContextManager[None]:
        """Wrap an action, or raise AwaitingApproval or Refused instead of letting it start."""
