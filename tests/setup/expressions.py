"""Evaluates the small part of GitHub's expression language that our workflows use."""

import re

_TOKEN = re.compile(r"'[^']*'|\b(?:github|inputs)\.[\w.*-]+|&&|\|\||!(?!=)")
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not "}
_FUNCTIONS = {
    "startsWith": lambda text, start: str(text).lower().startswith(start),
    "contains": lambda text, part: part in str(text).lower(),
    "join": ",".join,
    "format": str.format,
}


def evaluate(expression, contexts):
    def in_python(token):
        if token[0][0] == "'" or token[0] in _OPERATORS:
            return _OPERATORS.get(token[0], token[0])
        return repr(_follow(contexts, *token[0].split(".")))

    return eval(f"({_TOKEN.sub(in_python, expression)})", dict(_FUNCTIONS))


def _follow(value, key=None, *rest):
    if key == "*":
        return [_follow(each, *rest) for each in value or []]
    return _follow((value or {}).get(key), *rest) if key else value


def interpolate(text, contexts):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], contexts)), text)
