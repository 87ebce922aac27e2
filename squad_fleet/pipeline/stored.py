"""A run's record as JSON, which others may read and which must always load again."""

import json

from pydantic import BaseModel, JsonValue

from squad_fleet.core.errors import BadInput
from squad_fleet.core.models import ModelT, validate_stored
from squad_fleet.core.secrets import Secrets


def dump_record(record: BaseModel, secrets: Secrets) -> str:
    """Redacts text by text: in JSON an escape can hide a secret, or be cut in half with one."""

    def redacted(value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {secrets.redact(key): redacted(each) for key, each in value.items()}
        if isinstance(value, list):
            return [redacted(each) for each in value]
        return secrets.redact(value) if isinstance(value, str) else value

    return json.dumps(redacted(record.model_dump(mode="json")), indent=1)


def load_record(model: type[ModelT], text: str, name: str) -> ModelT:
    """Without the usual limit on values, since the evidence may name every test of a suite."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON: {error}.") from error
    return validate_stored(model, data, name)
