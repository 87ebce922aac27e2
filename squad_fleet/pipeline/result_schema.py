"""One schema for the results of all roles.

The prompt cache reads the tools first, so roles share their opening only if `submit_result` looks
the same to all of them. Each result is still validated as its own type.
"""

from collections import defaultdict
from functools import cache
from typing import Any

from pydantic import BaseModel

from squad_fleet.agent.tools import schema_of
from squad_fleet.pipeline.results import Answer
from squad_fleet.pipeline.roles import ALL_ROLES

_RESULTS: dict[str, type[BaseModel]] = {role.name: role.result for role in ALL_ROLES}


@cache
def shared_result_schema(unused: frozenset[str] = frozenset()) -> dict[str, Any]:
    """Join the results' fields but for the `unused`. Each description says whose field it is."""
    fields: dict[str, Any] = {}
    users = defaultdict[str, dict[str, list[str]]](lambda: defaultdict(list))
    for name, result in (_RESULTS | {"Whoever is asked a question": Answer}).items():
        schema = schema_of(result)
        for key, field in schema["properties"].items():
            needed = " (required)" * (key in schema.get("required", []))
            users[key][field.get("description", "")].append(name + needed)
            fields.setdefault(key, dict(field))
    fields = {key: field for key, field in fields.items() if key not in unused}
    for key, field in fields.items():
        field["description"] = " ".join(_described(*each) for each in users[key].items())
    return {"type": "object", "properties": fields}


def _described(text: str, users: list[str]) -> str:
    who = "Any role" if len(users) == len(_RESULTS) else ", ".join(users)
    return f"{who}: {text}" if text else f"{who}."
