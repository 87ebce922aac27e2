"""Parses JSON, TOML and YAML within limits. Quick to import, unlike `models`."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from pydantic_core import ValidationError

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import suggestion

MAX_DEPTH = 50
MAX_VALUES = 200_000

_WORKFLOW_SCALAR = re.compile(r"(?i:true|false|null|~|0|-?[1-9][0-9]{0,14}|)\Z")
"""The plain scalars of a workflow that are not text."""


def parse_json(text: str, name: str) -> Any:
    """Parse the JSON of the file `name`, or raise BadInput."""
    return _parse(json.loads, text, name, "JSON")


def parse_toml(text: str, name: str) -> Any:
    """Parse the TOML of the file `name`, or raise BadInput."""
    return _parse(tomllib.loads, text, name, "TOML")


def parse_yaml(text: str, name: str, first_line: int = 1) -> Any:
    """Parse the YAML of the file `name`, or raise BadInput.

    `first_line` is where `text` starts in its file, for a block inside Markdown.
    """
    import yaml

    return _parse_yaml(text, name, yaml.SafeLoader, first_line)


def parse_workflow_yaml(text: str, name: str) -> Any:
    """Parse YAML as GitHub Actions does, or raise BadInput.

    Keys are text and unique. `on` and `no` are text too, and so is `3.10`, as its author meant.
    """
    return _parse_yaml(text, name, _workflow_loader())


def field_problems(error: ValidationError, keys: Iterable[str] = ()) -> list[str]:
    """List one `field: cause` for each failure. `keys` are suggested for a mistyped one."""
    found = []
    for problem in error.errors():
        field = ".".join(map(str, problem["loc"])) or "the top level"
        cause = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            known = keys if len(problem["loc"]) == 1 else ()
            cause = f"unknown key.{suggestion(field, known)}"
        elif problem["type"] in {"model_type", "dict_type"}:
            cause = "should hold keys and values"
        found.append(f"{field}: {cause}")
    return found


def _parse(load: Callable[[str], Any], text: str, name: str, kind: str) -> Any:
    try:
        data = load(text)
    except RecursionError as error:
        raise BadInput(f"{name} is nested deeper than {MAX_DEPTH} levels.") from error
    except ValueError as error:
        raise BadInput(f"{name} is not valid {kind}: {error}.") from error
    _check_limits(data, name, _children)
    return data


def _parse_yaml(text: str, name: str, loader_class: Any, first_line: int = 1) -> Any:
    import yaml

    def load(text: str) -> Any:
        try:
            _check_yaml_depth(text, loader_class)
            loader = loader_class(text)
            document = loader.get_single_node()
            # Measured before it is built, since merge keys copy what their aliases name.
            _check_limits(document, name, _yaml_children)
            return document and loader.construct_document(document)
        except yaml.MarkedYAMLError as error:
            line = first_line + (error.problem_mark.line if error.problem_mark else 0)
            raise BadInput(f"{name}, line {line}: not valid YAML: {error.problem}.") from error
        except yaml.YAMLError as error:
            raise ValueError(str(error).splitlines()[0]) from error

    return _parse(load, text, name, "YAML")


@cache
def _workflow_loader() -> Any:
    import yaml

    def construct_mapping(loader: Any, node: Any, deep: bool = False) -> dict[str, Any]:
        entries = {}
        for key, value in loader.construct_pairs(node, deep):
            if str(key) in entries:
                problem = f"the key {key} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
            entries[str(key)] = value
        return entries

    # libyaml is ten times as fast, and a large project has dozens of workflows.
    base: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    loader: Any = type("WorkflowLoader", (base,), {"construct_mapping": construct_mapping})
    loader.add_implicit_resolver("!json", _WORKFLOW_SCALAR, [*"tTfFnN~-0123456789", ""])
    loader.add_constructor("!json", lambda self, node: _scalar(self.construct_scalar(node)))
    return loader


def _scalar(text: str) -> bool | int | None:
    if text.lower() in {"true", "false"}:
        return text.lower() == "true"
    return int(text) if text[-1:].isdigit() and _WORKFLOW_SCALAR.match(text) else None


def _check_limits(root: object, name: str, children: Callable[[Any], list[Any]]) -> None:
    level, values = [root], 0
    for _ in range(MAX_DEPTH + 1):
        below: list[object] = []
        for value in level:
            below += children(value)
            if values + len(below) > MAX_VALUES:
                raise BadInput(f"{name} holds more than {MAX_VALUES:,} values, aliases expanded.")
        if not below:
            return
        level, values = below, values + len(below)
    raise BadInput(f"{name} is nested deeper than {MAX_DEPTH} levels.")


def _check_yaml_depth(text: str, loader_class: Any) -> None:
    """Stop at the depth limit before loading, since each open bracket slows the scanner."""
    import yaml

    depth = 0
    for event in yaml.parse(text, loader_class):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise RecursionError


def _children(value: object) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def _yaml_children(node: Any) -> list[Any]:
    if node is None or node.id == "scalar":
        return []
    return [part for pair in node.value for part in pair] if node.id == "mapping" else node.value
