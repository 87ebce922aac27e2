"""Puts the pipeline together for one run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from squad_fleet.agent.meter import Allowance, Meter
from squad_fleet.jobs.runner import Checkpointer
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.ports import PeerSquads
from squad_fleet.pipeline.role_prompts import RolePrompts
from squad_fleet.pipeline.role_runner import RoleRunner
from squad_fleet.pipeline.run import PipelineRun
from squad_fleet.pipeline.working_change import WorkingChange
from squad_fleet.services.context import Context
from squad_fleet.services.governance import spending
from squad_fleet.services.memory import memory_for
from squad_fleet.verification.verifier import Verifier


def working_change_for(
    context: Context, run: PipelineRun, verifier: Verifier, scoped: bool = False
) -> WorkingChange:
    memory = memory_for(context)
    return WorkingChange(context.host, run, context.workspace, verifier, memory, scoped)


@contextmanager
def open_pipeline(
    context: Context,
    site: WorkingChange,
    keeper: Checkpointer,
    issue: int | None = None,
    peers: PeerSquads | None = None,
    limit: Allowance | None = None,
) -> Iterator[Pipeline]:
    left = Allowance(
        max(context.config.budget - site.run.progress.usage.dollars, 0),
        name=f"this {'issue' if issue else 'task'}'s budget",
        advice="Raise `budget` in .squad/config.toml.",
    )
    left = limit if limit and limit.dollars < left.dollars else left
    with ExitStack() as opened:

        def open_meter() -> Meter:
            return opened.enter_context(
                spending(context, "issue" if issue else "task", issue, left)
            )

        crew = RoleRunner(
            RolePrompts(site, context.config, peers), context.model, open_meter, keeper
        )
        yield Pipeline(site, crew, keeper, peers)
