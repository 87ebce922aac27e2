"""The tools that only the pipeline's roles have."""

from collections.abc import Callable
from itertools import count

from pydantic import Field

from squad_fleet.agent.tools import Tool, ToolError
from squad_fleet.core.errors import BadInput
from squad_fleet.core.markdown import words
from squad_fleet.core.models import StrictModel
from squad_fleet.pipeline.roles import Role
from squad_fleet.pipeline.working_change import WorkingChange
from squad_fleet.verification.runner import CannotTest

MAX_QUESTIONS_A_TURN = 3


class Asking(StrictModel):
    role: str
    question: str = Field(min_length=1)


class Installing(StrictModel):
    packages: list[str] = Field(min_length=1)
    """Names in the project's package registry, each with a version if it matters."""


def ask_tool(earlier: list[Role], consult: Callable[[Role, str], str]) -> Tool:
    names, asked = ", ".join(role.name for role in earlier), count(1)

    def ask(arguments: Asking) -> str:
        wanted = words(arguments.role)
        role = next((r for r in earlier if wanted in {words(r.name), words(r.short)}), None)
        if role is None:
            raise ToolError(f"You can ask: {names}.")
        if next(asked) > MAX_QUESTIONS_A_TURN:
            raise ToolError("No more questions. Decide, and say in your result what you assumed.")
        return consult(role, arguments.question)

    description = (
        f"Puts a question to an earlier role ({names}). "
        "Only for what neither the handoff nor the repository tells you."
    )
    return Tool.of("ask", description, Asking, ask)


def install_tool(site: WorkingChange) -> Tool:
    def install(arguments: Installing) -> str:
        try:
            site.install(arguments.packages)
        except (BadInput, CannotTest) as error:
            raise ToolError(str(error)) from error
        return "Installed. Declare them in the project's manifest too."

    description = "Installs packages from the registry. The pull request will list them."
    return Tool.of("install", description, Installing, install)
