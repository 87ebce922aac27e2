"""Turns a model's short name into the id that its provider knows."""

CURRENT_MODELS = {
    "haiku": "claude-haiku-5-5",
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
}


def model_id(name: str, provider: str = "anthropic") -> str:
    model = CURRENT_MODELS.get(name.strip().lower(), name.strip())
    if provider == "bedrock" and model.startswith("claude-"):
        return f"global.anthropic.{model}"
    return model
