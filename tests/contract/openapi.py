"""GitHub's OpenAPI description, from @octokit/openapi."""

import json
from functools import cache

from jsonschema import Draft4Validator

from tests.support.tools import package


@cache
def description():
    """Load the description, with its schemas turned into JSON Schema."""
    text = (package("@octokit/openapi") / "generated/api.github.com.json").read_text()
    return json.loads(text, object_hook=_as_json_schema)


def operation(method, route):
    """Return the description of an endpoint, or None if GitHub has no such one."""
    return description()["paths"].get(route, {}).get(method.lower())


def problems(request):
    """List what is wrong with a request, even a parameter or field that GitHub would ignore."""
    if not (spec := operation(request["method"], request["route"])):
        return ["no such operation"]
    return [*_query_problems(spec, request["query"]), *_body_problems(spec, request["json"])]


def unknown_fields(value, schema, place=""):
    """Yield the places in `value` that no variant of `schema` describes."""
    variants = list(_variants(schema))
    if isinstance(value, list):
        items = {"anyOf": [each["items"] for each in variants if "items" in each]}
        for item in value:
            yield from unknown_fields(item, items, place)
    elif isinstance(value, dict) and not any(each.get("additionalProperties") for each in variants):
        for name, item in value.items():
            known = [
                each["properties"][name] for each in variants if name in each.get("properties", {})
            ]
            if known:
                yield from unknown_fields(item, {"anyOf": known}, f"{place}.{name}")
            else:
                yield f"{place}.{name}"


def resolved(node):
    """Follow a node's references to what they name."""
    while "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        node = description()["components"][section][name]
    return node


def _query_problems(spec, query):
    parameters = map(resolved, spec.get("parameters", []))
    declared = {each["name"]: each for each in parameters if each["in"] == "query"}
    for name, parameter in declared.items():
        if parameter.get("required") and name not in query:
            yield f"missing parameter {name}"
    for name, text in query.items():
        if name not in declared:
            yield f"unknown parameter {name}"
            continue
        schema = declared[name]["schema"]
        literal = schema.get("type") in {"integer", "boolean"}
        yield from _violations(json.loads(text) if literal else text, schema)


def _body_problems(spec, body):
    if "requestBody" not in spec:
        yield from ["takes no body"] if body else []
    elif body is None:
        yield from ["missing body"] if spec["requestBody"].get("required") else []
    else:
        schema = spec["requestBody"]["content"]["application/json"]["schema"]
        yield from _violations(body, schema)
        yield from (f"unknown field {place}" for place in unknown_fields(body, schema))


def _violations(value, schema):
    validator = Draft4Validator(schema | {"components": description()["components"]})
    return (error.message for error in validator.iter_errors(value))


def _variants(schema):
    yield (schema := resolved(schema))
    for keyword in ("allOf", "anyOf", "oneOf"):
        for variant in schema.get(keyword, []):
            yield from _variants(variant)


def _as_json_schema(node):
    """Rewrite `nullable`, which JSON Schema lacks."""
    if node.get("nullable") is True:
        del node["nullable"]
        return {"anyOf": [node, {"type": "null"}]}
    return node
