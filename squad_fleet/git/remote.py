"""A repository on a server. Nothing here can force a push."""

import base64
import hashlib
import os
import re
from collections.abc import Callable
from typing import TypeVar

from squad_fleet.core.errors import SquadError
from squad_fleet.core.host import Host
from squad_fleet.core.retry import TransientError, retrying
from squad_fleet.git.command import (
    PROXY_VARIABLES,
    TLS_VARIABLES,
    GitResult,
    error_text,
    pick_variables,
)
from squad_fleet.git.refs import (
    AccessDenied,
    NotFastForward,
    RuleViolation,
    SignatureRequired,
    WorkflowsRefused,
    full_ref_name,
)
from squad_fleet.git.store import ObjectStore

T = TypeVar("T")
_CONFIG = {
    "protocol.allow": "never",
    **{f"protocol.{name}.allow": "always" for name in ("https", "http", "ssh", "file")},
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
    "core.sshCommand": "ssh -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=30",
}
# The first match decides. What matches nothing is taken for a passing fault.
_REFUSALS: list[tuple[str, type[SquadError], str]] = [
    (
        r"refusing to allow .* workflow",
        WorkflowsRefused,
        "Merge the default branch, so that the workflow files are the same.",
    ),
    (r"(?:verified|valid) signatures?", SignatureRequired, "The commits must be signed."),
    (
        r"GH0\d\d|rule violations|hook declined|push declined|hidden ref|exists; cannot create",
        RuleViolation,
        "Change the rule or the branch that is in the way.",
    ),
    (
        r"\((?:non-fast-forward|fetch first|needs force|failed to update ref)\)|cannot lock ref"
        r"|\(stale info\)|incorrect old value|reference already exists",
        NotFastForward,
        "Someone else pushed first. Run again.",
    ),
    # A refusal of the transfer itself comes after the token was accepted.
    (r"rate limit|RPC failed", TransientError, "Try again later."),
    (
        r"error: (?:30\d|40[134])|Authentication failed|could not read Username|Permission .*denied"
        r"|repository .*not found|does not appear to be a git repository|transport .* not allowed",
        AccessDenied,
        "Check the repository's name, and that the token has the `contents` permission.",
    ),
    (r"\[remote rejected\] \((?!.*(?:error|fail|time))", RuleViolation, "Ask an administrator."),
]


class Remote:
    """The `Refs` of a repository on a server. Passing faults are retried.

    `token` is asked before every command, so it can hand out a renewed one.
    """

    def __init__(
        self,
        store: ObjectStore,
        url: str,
        host: Host,
        token: Callable[[], str | None] = lambda: None,
    ) -> None:
        self.url = url
        self._store, self._host, self._token = store, host, token
        self._fetched: set[str] = set()
        env = pick_variables(host.env, [*PROXY_VARIABLES, *TLS_VARIABLES, "SSH_AUTH_SOCK"])
        self._git = store.git.with_env(**env).with_config(_CONFIG)

    def fetch(self, ref: str, *, tip_only: bool = False) -> str | None:
        """Fetch one ref from the server. Only a first fetch is ever shallow."""
        name = full_ref_name(ref)
        # Later fetches keep their history, which tells whether an unanswered push landed.
        depth = ["--depth=1"] if tip_only and name not in self._fetched else []
        tip = self._retrying(lambda: self._fetch(name, *depth))
        self._fetched.add(name)
        return tip

    def fetch_history(self, ref: str) -> str | None:
        """Fetch a ref with what a shallow clone left out, which merging needs."""
        return self._retrying(lambda: self._fetch(full_ref_name(ref), f"--depth={2**31 - 1}"))

    def list(self, prefix: str) -> dict[str, str]:
        """Ask the server for its refs below `prefix`, without fetching them."""
        lines = self._retrying(
            lambda: self._run("ls-remote", "--refs", "--", self.url, f"{prefix}*")
        )
        rows = (line.split("\t") for line in lines.split("\n") if line)
        return {name: commit for commit, name in rows if name.startswith(prefix)}

    def push(self, commit: str, ref: str, *, onto: str | None = None) -> None:
        """Push a commit. If the answer is lost, look at the ref to see whether it arrived."""
        name, unanswered = full_ref_name(ref), False
        commit = self._store.commit_id(commit)
        # Still a fast-forward, but one that does not bring back a ref that was deleted meanwhile.
        exactly = [f"--force-with-lease={name}:{onto}"] if onto else []
        if onto and onto not in self._store.parents(commit):
            raise NotFastForward(f"{commit} does not follow {onto}.")

        def attempt() -> None:
            nonlocal unanswered
            try:
                self._run("push", "--porcelain", *exactly, "--", self.url, f"{commit}:{name}")
            except (TransientError, NotFastForward) as error:
                # curl resends when an answer is lost, so the server may refuse our own push.
                unanswered |= isinstance(error, TransientError) or "[remote rejected]" in str(error)
                tip = self._fetch(name) if unanswered else None
                if not (tip and self._store.is_ancestor(commit, tip)):
                    raise

        self._retrying(attempt)

    def delete(self, ref: str) -> None:
        """Delete a ref on the server, if it is still there."""
        name = full_ref_name(ref)

        def attempt() -> None:
            try:
                if self._run("ls-remote", "--", self.url, name):
                    self._run("push", "--porcelain", "--", self.url, f":{name}")
            except NotFastForward as error:
                raise TransientError(str(error)) from error

        self._retrying(attempt)

    def _fetch(self, name: str, *options: str) -> str | None:
        kept = f"refs/fetched/{hashlib.sha256(os.fsencode(name)).hexdigest()}"
        with self._store.fetching:
            result = self._attempt(
                "fetch", "--no-tags", *options, "--", self.url, f"+{name}:{kept}"
            )
            if b"couldn't find remote ref" in result.stderr:
                return None
            self._check(result)
            return (self._git.cwd / "FETCH_HEAD").read_bytes().split()[0].decode()

    def _retrying(self, attempt: Callable[[], T]) -> T:
        return retrying(attempt, self._host.clock)

    def _run(self, *arguments: str) -> str:
        return self._check(self._attempt(*arguments))

    def _attempt(self, *arguments: str) -> GitResult:
        git = self._git
        if token := self._token():
            basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            for secret in (token, basic):
                self._host.secrets.add("the token for git", secret)
            # git would send the header on to wherever a redirect points.
            header = f"Authorization: Basic {basic}"
            git = git.with_config({"http.extraHeader": header, "http.followRedirects": "false"})
        return git.attempt(*arguments)

    def _check(self, result: GitResult) -> str:
        output = result.stdout.decode(errors="replace")
        if not result.returncode:
            return output
        verdicts = " ".join(re.findall(r"^!\t.*\t(.*)", output, re.MULTILINE))
        messages = f"{verdicts} {result.stderr.decode(errors='replace')}"
        cause = self._host.secrets.redact(f"{verdicts} {error_text(result)}".strip().rstrip("."))
        kind, advice = next(
            ((kind, advice) for pattern, kind, advice in _REFUSALS if re.search(pattern, messages)),
            (TransientError, "Check the connection and run again."),
        )
        raise kind(f"git {result.args[0]} failed: {cause}. {advice}")
