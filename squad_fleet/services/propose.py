"""`squad verify --propose`: a model suggests the commands, and our own runs decide."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.meter import Allowance
from squad_fleet.agent.model import AgentSpec
from squad_fleet.agent.sandbox_tools import reading_tools
from squad_fleet.core.errors import BadInput, Refused, SquadError
from squad_fleet.core.escape import printable
from squad_fleet.core.files import decode, write_file
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import dollars
from squad_fleet.core.toml_edits import with_keys
from squad_fleet.languages.project import Project
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.services.config import CONFIG_PATH, Config, load_config, parse_config
from squad_fleet.services.context import Context, default_commit
from squad_fleet.services.governance import spending
from squad_fleet.services.verify import announce
from squad_fleet.verification.proposal import PROPOSER, ProposedCommands, lack_of_proof
from squad_fleet.verification.report.model import VerifyReport
from squad_fleet.verification.report.runs import report_on
from squad_fleet.verification.verifier import Verifier

MAX_DOLLARS = 0.5
MAX_TRIES = 3


def propose_commands(context: Context) -> VerifyReport:
    """Test the default branch. If that fails, look for commands that work, and save them."""
    if context.host.env.get("GITHUB_EVENT_NAME", "workflow_dispatch") != "workflow_dispatch":
        raise Refused("Only a person may start --propose, never an event. Run it in your clone.")
    commit, checkout = _default_branch(context), context.checkout
    # A branch's committed config may be a stranger's, and its commands would get the network.
    is_own = (
        commit == checkout.head
        or CONFIG_PATH in context.workspace.store.lend_to(checkout).uncommitted()
    )
    config = context.config if is_own else load_config(context.workspace.store.files(commit), {})
    search = _CommandSearch(context, commit, config)
    report = search.as_it_is()
    if report.outcome == "passed" or report.tests.passed > report.tests.failed:
        report.notes.append("The tests already run, so nothing was proposed or spent.")
        return report
    try:
        report = search.ask_the_model(report)
    except (BadInput, Refused):
        raise
    except SquadError as error:
        report.outcome, report.error = "cannot_run", f"{error} The config is as it was."
    report.cost_usd = round(context.spent.dollars, 4)
    report.notes.append(f"Spent {dollars(context.spent.dollars)}.")
    return report


def _default_branch(context: Context) -> str:
    checkout = context.checkout
    head = checkout.require_head()
    is_alone = not checkout.origin and len(checkout.git.text("branch").splitlines()) == 1
    if commit := default_commit(checkout) or (head if is_alone else None):
        return commit
    raise BadInput("The default branch is not known. Run `git remote set-head origin --auto`.")


@dataclass
class _CommandSearch:
    """One conversation with the model, in which each proposal is run before it is accepted."""

    context: Context
    commit: str
    config: Config
    _tries: int = 0
    _last_run: VerifyReport | None = None

    def as_it_is(self) -> VerifyReport:
        """Test with today's commands. Raises for a missing sandbox or server, which none mends."""
        self.context.host.progress(f"Testing the default branch, at {self.commit[:8]}")
        with self._workspace(self.config) as workspace:
            workspace.probe()
            verifier = self._verifier(workspace, self.config, default_branch=self.commit)
            verifier.prepare(blind=True)
            return report_on(workspace, verifier, self.commit)

    def ask_the_model(self, failure: VerifyReport) -> VerifyReport:
        """Write proven commands to the config, and return the run that proved them."""
        context, model = self.context, self.context.require_model()
        most = min(MAX_DOLLARS, context.config.budget)
        limit = Allowance(most, "a proposal's budget", "Set the commands by hand.")
        context.host.progress(f"Asking the model for commands, for at most {dollars(most)}")
        with (
            self._workspace(self.config) as workspace,
            workspace.copy(self.commit) as copy,
            spending(context, "propose", limit=limit) as meter,
        ):
            spec = AgentSpec(
                PROPOSER,
                prompt("verification", "propose", tries=MAX_TRIES),
                prompt("verification", "propose_task", report=failure),
                ProposedCommands,
                reading_tools(copy.sandbox(writable=False, network=False)),
                check=self._check,
            )
            proposed = run_agent(model, meter, spec)
        report = self._last_run or failure
        report.proposed = proposed.as_settings()
        report.notes += filter(None, [proposed.reason])
        self._save(report.proposed)
        return report

    def _check(self, proposed: ProposedCommands) -> str | None:
        if not proposed.test.strip():
            raise SquadError(f"The model found no commands. {proposed.reason}".strip())
        self._tries += 1
        if (problem := self._try(proposed)) is None:
            return None
        cause = problem.partition("\n")[0]
        if self._tries == MAX_TRIES:
            raise SquadError(f"None of {MAX_TRIES} proposals worked. The last: {cause}")
        self.context.host.progress(f"That did not work. {cause}")
        return problem

    def _try(self, proposed: ProposedCommands) -> str | None:
        host, files = self.context.host, self.context.workspace.store.files(self.commit)
        if any(text != printable(text) for text in (proposed.setup, proposed.test)):
            return "A command holds control characters, so it cannot be shown as it is."
        if objection := proposed.objection(Project(files, self.context.root, host.env)):
            return objection
        if proposed.services is not None and self.config.services is not None:
            proposed.services = None  # the person's own choice stands
        host.progress(f"Proposal {self._tries}:\n{with_keys('', proposed.as_settings()).strip()}")
        question = "Run this `setup` in the sandbox, with the network?"
        if proposed.setup and host.interactive and not host.confirm(question):
            raise SquadError("The proposal was declined.")
        keys = {key: getattr(proposed, key) for key in proposed.as_settings()}
        config = self.config.model_copy(update=keys)
        with self._workspace(config) as workspace:
            verifier = self._verifier(workspace, config)
            self._last_run = report_on(workspace, verifier, self.commit)
            return lack_of_proof(proposed, self._last_run, verifier, workspace.store)

    def _save(self, keys: dict[str, object]) -> None:
        saved = self.context.files.read(CONFIG_PATH) or b""
        text = with_keys(decode(saved, CONFIG_PATH), keys)
        parse_config(text)
        ending = "\r\n" if b"\r\n" in saved else "\n"
        write_file(self.context.root / CONFIG_PATH, text.replace("\n", ending))

    @contextmanager
    def _workspace(self, config: Config) -> Iterator[Workspace]:
        """Open a workspace as on a new machine, with nothing from the working tree."""
        with self.context.new_workspace(config, for_roles=False) as workspace:
            workspace.installed.forget_users()
            yield workspace

    def _verifier(
        self, workspace: Workspace, config: Config, default_branch: str | None = None
    ) -> Verifier:
        show = partial(announce, workspace.host)
        config = config.model_copy(update={"checks": []})  # only the tests are to be proved
        return Verifier(
            workspace, config, self.commit, default_branch=default_branch, before_command=show
        )
