"""Runs git so that nothing in a repository can make it run anything else."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from squad_fleet.core.errors import SquadError
from squad_fleet.core.escape import one_line
from squad_fleet.core.text import shorten

_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.attributesFile": os.devnull,
    "core.excludesFile": os.devnull,
    "core.quotePath": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
GitResult = subprocess.CompletedProcess[bytes]


class GitFailed(SquadError):
    """git refused a command that should have worked."""


@dataclass(frozen=True)
class Git:
    """`env` is all the environment that git gets; `config` travels in it, not in argv."""

    cwd: Path
    env: Mapping[str, str] = field(repr=False)
    config: Mapping[str, str] = field(default_factory=dict, repr=False)

    def with_env(self, **env: str | Path) -> Self:
        return replace(self, env={**self.env, **{name: str(env[name]) for name in env}})

    def with_config(self, config: Mapping[str, str]) -> Self:
        return replace(self, config={**self.config, **config})

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin)).removesuffix("\n")

    def fields(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """The output of a command with `-z`."""
        return split_nul(self.run(*arguments, stdin=stdin))

    def optional(self, *arguments: str) -> str | None:
        """For commands that say "there is none" with status 1."""
        answer = self.attempt(*arguments)
        return (
            None
            if answer.returncode == 1
            else os.fsdecode(checked_output(answer)).removesuffix("\n")
        )

    def ignored(self, paths: Iterable[str], *options: str) -> set[str]:
        literal = join_nul(f"./{path}" for path in paths)  # a leading colon is pathspec magic
        answer = self.attempt("check-ignore", *options, "-z", "--stdin", stdin=literal)
        found = [] if answer.returncode == 1 else split_nul(checked_output(answer))
        return {path.removeprefix("./") for path in found}

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return checked_output(self.attempt(*arguments, stdin=stdin))

    def attempt(self, *arguments: str, stdin: bytes = b"") -> GitResult:
        with self.start(*arguments) as process:
            try:
                output, errors = process.communicate(stdin)
            except BaseException:
                process.terminate()  # unlike a kill, this lets git remove its lock files
                raise
        return GitResult(arguments, process.returncode, output, errors)

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        config = {**_CONFIG, **self.config}
        env = {**_ENVIRONMENT, **self.env, "GIT_CONFIG_COUNT": str(len(config))}
        env["PATH"] = safe_search_path(env)
        for number, (key, value) in enumerate(config.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", *arguments], cwd=self.cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise GitFailed("git is not on the PATH. Install git 2.38 or newer.") from error


def checked_output(answer: GitResult) -> bytes:
    if answer.returncode:
        raise GitFailed(f"git {answer.args[0]} failed: {error_text(answer)}")
    return answer.stdout


def error_text(answer: GitResult) -> str:
    lines = answer.stderr.decode(errors="replace").splitlines()
    return shorten(one_line(" ".join(line for line in lines if not line.startswith("hint:"))), 600)


def split_nul(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_nul(records: Iterable[str]) -> bytes:
    """The input of a command with `-z`."""
    return os.fsencode("".join(f"{record}\0" for record in records))


def safe_search_path(env: Mapping[str, str]) -> str:
    """A relative entry of PATH would find the programs that a role left in its copy."""
    entries = env.get("PATH", "").split(os.pathsep)
    return os.pathsep.join(entry for entry in entries if entry.startswith("/")) or os.defpath


def pick_variables(env: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    return {name: env[name] for name in names if name in env}
