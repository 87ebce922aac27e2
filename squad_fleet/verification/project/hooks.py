"""The hooks of `.pre-commit-config.yaml`, each as a check that runs without the network.

A well-known hook is installed from its package, at the version that the config pins, so that only
the others need their repository.
"""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.log import suppressed
from squad_fleet.core.parsers import parse_yaml
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.pre_commit import COMMIT_HOOKS, FORMATTING_HOOKS, HOOK_PACKAGES
from squad_fleet.languages.project import Project, once_per_project, table
from squad_fleet.languages.shell import ShellCall, calls
from squad_fleet.verification.project.programs import as_writing, with_launched
from squad_fleet.verification.project.suite import Suite
from squad_fleet.verification.project.workflows.model import PassedOver

HOOKS_FILE = ".pre-commit-config.yaml"
HOOKS_FOLDER = "~/.squad/hooks/bin"
"""Where set-up leaves a `pre-commit` that needs no network."""

_MAX_HOOKS = 60
_MAX_CHARACTERS = 50_000
_ID = re.compile(r"\w[\w.+-]{0,99}", re.ASCII)
_ADDRESS = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([\w.-]+)[:/](.*?)(?:\.git)?/?")
_VERSION = re.compile(r"v?(\d+\.\d[\w.-]*)")
_BEFORE_A_COMMIT = ("commit", "pre-commit", "push", "pre-push")
_UNDO_EARLIER_HOOKS = "git checkout -q -- ."


@dataclass(frozen=True)
class _Hook:
    """One hook, with the entry of `repos` that holds it alone."""

    repo: dict[str, Any]
    settings: dict[str, Any]
    call: ShellCall | None
    """What it runs, if that is known."""

    @property
    def formatting(self) -> dict[str, Any] | None:
        """The settings of a twin that formats and does nothing else, if it can."""
        twin = {**self.settings, "alias": f"format-{self.settings['id']}", "stages": ["manual"]}
        if self.call is None:
            return twin if re.fullmatch(FORMATTING_HOOKS, twin["id"]) else None
        writing = as_writing(self.call)
        return {**twin, "entry": shlex.join(writing.words), "args": []} if writing else None


def hook_suites(top: Project, only: Sequence[str] = ()) -> list[Suite]:
    """Give the set-up of the hooks, and then their checks. `only` has the ids to keep, if any."""
    hooks = {name: each for name, each in _hooks(top).items() if not only or name in only}
    script = (files(__package__) / "install_hook.sh").read_text("utf-8")
    settings = {key: value for key, value in _config(top).items() if key in ("files", "exclude")}
    header = "\n".join(f"{key}: {_yaml(value)}" for key, value in settings.items())
    setup, checks = [], []
    for name, same_id in hooks.items():
        addresses = (_ADDRESS.fullmatch(str(each.repo["repo"])) for each in same_id)
        entries = (
            {**each.repo, "hooks": [each.settings, *filter(None, [each.formatting])]}
            for each in same_id
        )
        env = {
            "hook_settings": header,
            "hook_repos": "\n".join(f"- {_yaml(entry)}" for entry in entries),
            "hook_host": next((found[1] for found in addresses if found), ""),
        }
        setup.append(
            ProjectCommand("setup", f"install_hook {name}", "", HOOKS_FILE, env, prelude=(script,))
        )
        run = f"pre-commit run {name} --all-files"
        checks.append(
            ProjectCommand(
                "check", run, "", HOOKS_FILE, {}, (HOOKS_FOLDER,), (_UNDO_EARLIER_HOOKS,)
            )
        )
    installing = Suite(HOOKS_FILE, tuple(setup), language="python", pins={"pre-commit": ""})
    return [installing, Suite(HOOKS_FILE, tuple(checks))] if hooks else []


def unreadable_hooks(top: Project) -> list[PassedOver]:
    """Say why the config of the hooks cannot be read, if that is so."""
    try:
        parse_yaml(top.text(HOOKS_FILE) if top.has(HOOKS_FILE) else "", HOOKS_FILE)
    except BadInput as error:
        return [PassedOver(HOOKS_FILE, str(error).rstrip("."))]
    return []


def hook_calls(top: Project) -> list[ShellCall]:
    """List what the hooks run, as far as that is known."""
    known = (each.call for same_id in _hooks(top).values() for each in same_id if each.call)
    return [with_launched(call)[-1] for call in known]


def formatting_call(check: ProjectCommand, top: Project) -> list[str]:
    """Build the call by which the hook of a check only formats, if it can."""
    name = check.text.split()[2]
    formats = any(each.formatting for each in _hooks(top).get(name, []))
    return [f"pre-commit run format-{name} --hook-stage manual --all-files"] * formats


def hooks_named(call: ShellCall, top: Project) -> list[str] | None:
    """List the ids of the hooks that a call runs, or return None if it is not pre-commit's."""
    if not call.begins_with("(?:pre[-_]commit|prek) run"):
        return None
    return [word for word in call.words[2:] if word in _hooks(top)] or list(_hooks(top))


@once_per_project
def _config(top: Project) -> dict[str, Any]:
    with suppressed(BadInput, because="`unreadable_hooks` reports it"):
        return table(parse_yaml(top.text(HOOKS_FILE), HOOKS_FILE)) if top.has(HOOKS_FILE) else {}
    return {}


@once_per_project
def _hooks(top: Project) -> dict[str, list[_Hook]]:
    """Read the hooks that judge the files of a commit, by id."""
    config, found = _config(top), dict[str, list[_Hook]]()
    for repo in _tables(config.get("repos")):
        for hook in _tables(repo.get("hooks")):
            name, stages = str(hook.get("id")), hook.get("stages") or config.get("default_stages")
            is_run = not isinstance(stages, list) or any(s in stages for s in _BEFORE_A_COMMIT)
            is_usable = _ID.fullmatch(name) and len(_yaml(hook)) < _MAX_CHARACTERS
            is_ours = repo.get("repo") in (None, "meta") or re.fullmatch(COMMIT_HOOKS, name)
            if is_run and is_usable and not is_ours:
                found.setdefault(name, []).append(_read_hook(repo, {**hook, "id": name}, top))
    return dict(list(found.items())[:_MAX_HOOKS])


def _read_hook(repo: dict[str, Any], hook: dict[str, Any], top: Project) -> _Hook:
    # Which Python there is, is for set-up to say.
    hook = {key: value for key, value in hook.items() if key not in ("stages", "language_version")}
    address = _ADDRESS.fullmatch(str(repo["repo"]))
    package = (
        HOOK_PACKAGES.get(address[2].lower()) if address and address[1] == "github.com" else None
    )
    source: dict[str, str] = {key: str(repo[key]) for key in ("repo", "rev") if key in repo}
    defaults = package.hooks.get(hook["id"], {}) if package else {}
    if package and defaults and (version := _version(source.get("rev", ""), top)):
        pinned = f"{package.name}{'@' if package.language == 'node' else '=='}{version}"
        others = _strings(hook.get("additional_dependencies"))
        is_named = any(re.match(rf"{package.name}(?:[@=<>~\[]|$)", each) for each in others)
        hook = {"name": hook["id"], **defaults, **hook, "language": package.language}
        hook["additional_dependencies"] = [*[pinned] * (not is_named), *others]
        source = {"repo": "local"}
    known = {**defaults, **hook}
    words = [str(known.get("entry", "")), *map(shlex.quote, _strings(known.get("args")))]
    found = calls(" ".join(words)) if words[0] else []
    call = found[0] if len(found) == 1 else None
    if call and with_launched(call)[-1].begins_with("ruff check"):
        # A fault that it has mended in our copy would be reported without its line.
        hook["args"] = [*_strings(known.get("args")), "--no-fix"]
    return _Hook(source, hook, call)


def _version(rev: str, top: Project) -> str | None:
    """Read the version that a tag names, or that `autoupdate --freeze` noted beside a commit."""
    frozen = re.search(rf"{re.escape(rev)}['\"]? +# *(?:frozen: *)?(\S+)", top.text(HOOKS_FILE))
    found = _VERSION.fullmatch(rev) or (frozen and _VERSION.fullmatch(frozen[1]))
    return found[1] if found else None


def _tables(value: object) -> Iterator[dict[str, Any]]:
    return (each for each in (value if isinstance(value, list) else []) if isinstance(each, dict))


def _strings(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else []


def _yaml(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False, skipkeys=True)
