"""One schema for the results of all roles.

The prompt cache reads the tools first, so roles share their opening only if `submit_result` looks
the same to all of them. Each result is still validated as its own type.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import BaseModel

from squad_fleet.agent.tools import Arguments, Tool, schema_of
from squad_fleet.pipeline.results import Answer
from squad_fleet.pipeline.roles import ALL_ROLES

_RESULTS: dict[str, type[BaseModel]] = {role.name: role.result for role in ALL_ROLES}
_REQUIRED = " (required)"
_OBJECTIONS = {"issues", "valid", "questions"}


def shared_result_tool(own: Tool, unused: frozenset[str]) -> Tool:
    """Give a role's tool the shared schema. Other roles' fields cost it no second call.

    An objection in such a field is still refused, since it must not get lost.
    """
    schema = shared_result_schema(unused)
    foreign = schema["properties"].keys() - own.schema["properties"].keys()

    def run(given: Arguments) -> str:
        dropped = {name for name in foreign if not (name in _OBJECTIONS and given.get(name))}
        return own.run({name: value for name, value in given.items() if name not in dropped})

    return replace(own, schema=schema, run=run)


@cache
def shared_result_schema(unused: frozenset[str] = frozenset()) -> dict[str, Any]:
    """Join the results' fields but for the `unused`. Each description says whose field it is."""
    fields: dict[str, Any] = {}
    users = defaultdict[str, dict[str, list[str]]](lambda: defaultdict(list))
    for name, result in (_RESULTS | {"Whoever is asked a question": Answer}).items():
        schema = schema_of(result)
        for key, field in schema["properties"].items():
            needed = _REQUIRED * (key in schema.get("required", []))
            users[key][field.get("description", "")].append(name + needed)
            fields.setdefault(key, dict(field))
    fields = {key: field for key, field in fields.items() if key not in unused}
    for key, field in fields.items():
        if description := " ".join(filter(None, (_described(*it) for it in users[key].items()))):
            field["description"] = description
    return {"type": "object", "properties": fields}


def _described(text: str, users: list[str]) -> str:
    who = "Any role" if len(users) == len(_RESULTS) else ", ".join(users)
    return f"{who}: {text}" if text else f"{who}." * (_REQUIRED in who)
