"""Evaluates the small part of GitHub's expression language that our workflows use."""

import re

_TOKEN = re.compile(r"'[^']*'|\b(?:github|inputs)\.[\w.-]+|&&|\|\||!(?!=)")
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not "}
_FUNCTIONS = {
    "startsWith": lambda text, start: str(text).lower().startswith(start),
    "contains": lambda text, part: part in str(text).lower(),
    "format": str.format,
}


def evaluate(expression, contexts):
    def in_python(token):
        if token[0][0] == "'" or token[0] in _OPERATORS:
            return _OPERATORS.get(token[0], token[0])
        value = contexts
        for key in token[0].split("."):
            value = (value or {}).get(key)
        return repr(value)

    return eval(f"({_TOKEN.sub(in_python, expression)})", dict(_FUNCTIONS))


def interpolate(text, contexts):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], contexts)), text)
