"""Puts the pipeline together for one run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from squad_fleet.agent.meter import Allowance, Meter
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.ports import Keeper, Peers
from squad_fleet.pipeline.role_prompts import Briefing
from squad_fleet.pipeline.role_runner import Crew
from squad_fleet.pipeline.run import Run
from squad_fleet.pipeline.working_change import Worksite
from squad_fleet.services.context import Session
from squad_fleet.services.memory import memory_for
from squad_fleet.verification.verifier import Verifier


def worksite_for(session: Session, run: Run, verifier: Verifier, scoped: bool = False) -> Worksite:
    memory = memory_for(session, session.files)
    return Worksite(session.host, run, session.workspace, verifier, memory, scoped)


@contextmanager
def open_pipeline(
    session: Session,
    site: Worksite,
    keeper: Keeper,
    issue: int | None = None,
    peers: Peers | None = None,
    limit: Allowance | None = None,
) -> Iterator[Pipeline]:
    left = Allowance(
        max(session.config.budget - site.run.progress.usage.dollars, 0),
        name=f"this {'issue' if issue else 'task'}'s budget",
        advice="Raise `budget` in .squad/config.toml.",
    )
    left = limit if limit and limit.dollars < left.dollars else left
    with ExitStack() as spending:

        def open_meter() -> Meter:
            return spending.enter_context(
                session.spending("issue" if issue else "task", issue, left)
            )

        crew = Crew(Briefing(site, session.config, peers), session.model, open_meter, keeper)
        yield Pipeline(site, crew, keeper, peers)
