"""The first chapter: a label becomes a draft pull request."""

from dataclasses import dataclass

from squad_fleet.core.errors import Unfinished
from squad_fleet.demo.runner import DemoRunner
from squad_fleet.demo.sample import SampleProject
from squad_fleet.demo.screen import PERSON, DemoScreen
from squad_fleet.testing.github.state.pulls import Pull


@dataclass(frozen=True)
class OneIssueResult:
    outcome: str
    pull: Pull


def play_one_issue(stage: DemoRunner, screen: DemoScreen) -> OneIssueResult:
    sample = SampleProject.named("tab")
    issue = stage.label(repo := stage.add(sample), sample)
    screen.event("reporter", f"opens {repo.name}#{issue.number}: {issue.title}", PERSON)
    screen.event("", issue.body or "", style="dim")
    screen.event("maintainer", f"labels it {', '.join(issue.labels)}", PERSON)
    (job,) = stage.jobs(screen.progress)
    if not repo.pulls:
        ending = " ".join([f"{job.outcome.replace('_', ' ')}.", *job.lines])
        raise Unfinished(f"The run ended without a pull request: {ending}")
    (pull,) = repo.pulls
    screen.pull_request(pull, repo.git.run("diff", f"{pull.base}...{pull.head}"))
    return OneIssueResult(job.outcome, pull)
