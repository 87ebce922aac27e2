"""Parses JSON, TOML and YAML within limits. Quick to import, unlike `models`."""

import json
import tomllib
from collections.abc import Callable, Iterable
from typing import Any

from pydantic_core import ValidationError

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import suggestion

MAX_DEPTH = 50
MAX_VALUES = 200_000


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

    def load(text: str) -> Any:
        try:
            _check_yaml_depth(text, name)
            loader = yaml.SafeLoader(text)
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


def _check_yaml_depth(text: str, name: str) -> None:
    """Stop at the depth limit before loading, since each open bracket slows the scanner."""
    import yaml

    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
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
