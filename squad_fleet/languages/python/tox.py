"""tox: which of its environments a call means, and what they run."""

import configparser
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, takewhile
from typing import Any

from squad_fleet.core.log import suppressed
from squad_fleet.languages.project import Project, manifest_or_empty, table
from squad_fleet.languages.python.calls import option_values, without_options
from squad_fleet.languages.shell import ShellCall

_MAX_ENVIRONMENTS = 500
_MAX_VARIANTS = 3
_INTERPRETER = re.compile(r"(?:py|cpython)?([23])\.?(\d*)t?|pypy.*|jython|graalpy.*")
_CONDITIONAL = re.compile(r"([\w{}.!, -]+):\s+(.*)")
_UNUSUAL = re.compile(r"main|master|dev|tip|trunk|latest|nightly|pre\b|min|lowest|oldest")
_Sections = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class ToxConfig:
    """A project's tox settings, from whichever file has them, in the form of `tox.ini`."""

    project: Project

    @cached_property
    def sections(self) -> _Sections:
        """The settings by section. Empty if the project does not use tox."""
        project = self.project
        own = table(manifest_or_empty(project.files, project.path("pyproject.toml")), "tool", "tox")
        setup = project.text("setup.cfg")
        setup = setup.replace("[tox:tox]", "[tox]") if "[tox:tox]" in setup else ""
        if text := project.text("tox.ini") or setup or str(own.get("legacy_tox_ini", "")):
            return _read_ini(text)
        return _from_toml(own or manifest_or_empty(project.files, project.path("tox.toml")))

    def lines(self, environment: str, key: str) -> list[str]:
        """List the lines of a setting that apply to an environment."""
        own = (s for s in self.sections if f"testenv:{environment}" in _expanded(s))
        values = (self.sections.get(section, {}).get(key) for section in [*own, "testenv"])
        value = next((value for value in values if value is not None), "")
        value = re.sub(
            r"\{\[([^]]+)\](\w+)\}", lambda m: self.sections.get(m[1], {}).get(m[2], ""), value
        )
        lines = (line.strip() for line in value.replace("\\\n", " ").splitlines())
        parts = ((line, _CONDITIONAL.fullmatch(line)) for line in lines if line)
        return [m[2] if m else line for line, m in parts if not m or _applies(m[1], environment)]

    def script(self, environment: str) -> str:
        """Write an environment's commands as shell, well enough to tell what they are for."""
        script = "\n".join(line.lstrip("-! ") for line in self.lines(environment, "commands"))
        script = re.sub(r"\{(?:env_?python|base_?python)\}", "python", script)
        script = re.sub(r"\{posargs:([^{}]*)\}", r"\1", script)
        script = re.sub(r"\{tox_?(?:inidir|root)\}(?!/)", ".", script)
        return re.sub(r"\{[^{}]*\}/?", "", script)

    def named(self, call: ShellCall, env: Mapping[str, str]) -> list[str]:
        """List the environments that a call or its variables name outright."""
        joined = [word[2:] for word in call.words if re.match(r"-e[^=]", word)]
        given = ",".join([*option_values(call, "-e"), *joined])
        given = given or env.get("TOXENV") or env.get("TOX_ENV") or ""
        return [] if re.search(r"[$`]|^ALL$", given) else _expanded(given)

    def listed(self, call: ShellCall, env: Mapping[str, str]) -> list[str]:
        """List the environments of the project's list that a call's labels or factors leave."""
        core = self.sections.get("tox", {})
        listed = _expanded(core.get("envlist") or core.get("env_list") or "py")
        if labels := set(_values_after(call, "-m")):
            every = [*listed, *(s[8:] for s in self.sections if s.startswith("testenv:"))]
            own = [name for name in every if labels & set(self.lines(name, "labels"))]
            return [*_mapped(core.get("labels", ""), "=", labels), *dict.fromkeys(own)] or listed
        factors = [factor for factor in _values_after(call, "-f") if "$" not in factor]
        for variable, mapping in self.sections.get("gh-actions:env", {}).items():
            factors += _mapped(mapping, ":", {env.get(variable.upper(), "")})[:1]
        for factor in factors:
            listed = [name for name in listed if _applies(factor, name)] or listed
        return listed

    def for_one_interpreter(self, environments: list[str], minor: int) -> list[str]:
        """Keep one Python's plainest environments, then those that add optional packages.

        Of those that differ only in a version, the last is kept.
        """
        if not any(map(names_interpreter, environments)):
            return ["py"] if "py" in environments else environments
        own = list(filter(re.compile(rf"(?:^|-)(?:py)?3\.?{minor}(?:-|$)").search, environments))
        usual = [name for name in own if not _UNUSUAL.search(name)] or own or ["py"]
        fewest = min(name.count("-") for name in usual)
        plain = [name for name in usual if name.count("-") == fewest]
        richer = [name for name in usual if self._adds_packages(name, plain[-1])]
        variants = {re.sub(r"[\d.]", "", name): name for name in [*plain, *richer]}
        return list(variants.values())[:_MAX_VARIANTS]

    def _adds_packages(self, environment: str, plain: str) -> bool:
        more, fewer = (
            {*self.lines(name, "deps"), *self.lines(name, "extras")}
            for name in (environment, plain)
        )
        return more > fewer and self.script(environment) == self.script(plain)


def names_interpreter(environment: str) -> bool:
    """Tell whether an environment is named after a version of Python."""
    return any(map(_INTERPRETER.fullmatch, environment.split("-")))


def with_environments(call: ShellCall, environments: list[str]) -> ShellCall:
    """Replace whatever chooses the call's environments."""
    rest = without_options(call, r"-e.*|--py", many="-[fm]")
    return rest.with_options("-e", ",".join(environments))


@lru_cache(maxsize=16)
def _read_ini(text: str) -> _Sections:
    parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters=["="])
    with suppressed(configparser.Error, because="tox will show what is wrong with its settings"):
        parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _from_toml(settings: dict[str, Any]) -> _Sections:
    def as_lines(value: object) -> str:
        items = value if isinstance(value, list) else [value]
        words = (item if isinstance(item, list) else None for item in items)
        lines = (
            shlex.join(word for word in command if isinstance(word, str)) if command else item
            for item, command in zip(items, words, strict=True)
        )
        return "\n".join(line for line in lines if isinstance(line, str))

    tables = {"tox": settings, "testenv": table(settings, "env_run_base")}
    tables |= {f"testenv:{name}": table(each) for name, each in table(settings, "env").items()}
    return {
        name: {k: as_lines(v) for k, v in each.items()} for name, each in tables.items() if each
    }


def _expanded(names: str) -> list[str]:
    """Expand a list such as `py{39,310-312}-django5, lint`."""
    names = re.sub(r"#.*", "", names).replace(" ", "")
    parts = re.findall(r"(?:\{[^{}]*\}|[^,\s{}])+", names)
    return list(islice((name for part in parts for name in _variants(part)), _MAX_ENVIRONMENTS))


def _variants(name: str) -> Iterator[str]:
    if not (group := re.search(r"\{([^{}]*)\}", name)):
        yield name
        return
    for choice in re.split(r",\s*", group[1].strip()):
        span = re.fullmatch(r"(\d{1,3})-(\d{1,3})", choice)
        for each in map(str, range(int(span[1]), int(span[2]) + 1)) if span else [choice]:
            yield from _variants(name[: group.start()] + each + name[group.end() :])


def _applies(condition: str, environment: str) -> bool:
    factors = environment.split("-")
    return any(
        all((part.lstrip("!") in factors) != part.startswith("!") for part in each.split("-"))
        for each in _expanded(condition)
    )


def _mapped(lines: str, separator: str, keys: set[str]) -> list[str]:
    pairs = (line.partition(separator) for line in lines.splitlines())
    return [name for key, _, names in pairs if key.strip() in keys for name in _expanded(names)]


def _values_after(call: ShellCall, option: str) -> list[str]:
    after = call.words[call.words.index(option) + 1 :] if option in call.words else ()
    return list(takewhile(lambda word: not word.startswith("-"), after))
