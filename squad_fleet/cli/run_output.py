"""How `squad run` ends on a terminal."""

import typer

from squad_fleet.cli.output import print_json, print_table
from squad_fleet.core.host import Host
from squad_fleet.pipeline.local.report import LocalReport, TaskReport
from squad_fleet.pipeline.report import RunReport, format_cost
from squad_fleet.pipeline.run import Outcome


def show_report(host: Host, report: RunReport, as_json: bool) -> None:
    """Ends the command with the report's exit status."""
    if as_json:
        print_json(host, report.as_json())
    elif not report.error:
        _show_outcome(host, report)
    raise report.error or typer.Exit(report.exit_status)


def show_local_report(host: Host, local: LocalReport, as_json: bool) -> None:
    """Ends the command with the exit status of its worst task."""
    overall = local.overall
    if as_json:
        print_json(host, local.as_json())
    elif len(local.tasks) == 1 and not local.batch_tip:
        _show_task(host, local.tasks[0], overall.error is None)
    else:
        _show_batch(host, local)
    if not as_json and (step := local.next_step):
        host.say(f"Next: {step}")
    raise overall.error or typer.Exit(overall.exit_status)


def _show_batch(host: Host, local: LocalReport) -> None:
    for task in local.tasks:
        host.say(f"{task.task} ({task.handoff})")
        _show_task(host, task, with_outcome=True)
        host.say("")
    if local.full_suite:
        print_table(host, ["Full suite", "From our own run"], local.full_suite_rows)
        for problem in local.full_suite_problems:
            host.say(f"- {problem}")
    finished = sum(task.report.outcome in {Outcome.DONE, Outcome.NO_CHANGE} for task in local.tasks)
    place = f": {local.batch_tip[0]}" if local.batch_tip else "."
    count = f"{finished} of {len(local.tasks)} finished ({format_cost(local.overall.usage)}){place}"
    host.say(count if local.tasks else "Everything is done already.")


def _show_task(host: Host, task: TaskReport, with_outcome: bool) -> None:
    if task.evidence:
        print_table(host, ["Evidence", "From our own run"], task.evidence)
    if with_outcome:
        _show_outcome(host, task.report)
    if task.protected_patch:
        host.say(
            "Changes to workflows or to the squad's own rules were left out, and are untested. "
            f"If you want them, read the patch and run: git apply {task.protected_patch}"
        )


def _show_outcome(host: Host, report: RunReport) -> None:
    place = report.pull_request_url or report.branch or report.reason
    outcome = report.outcome.replace("_", " ").capitalize()
    host.say(f"{outcome} ({format_cost(report.usage)}): {place}".removesuffix(": "))
    for line in [*report.questions, *report.problems]:
        host.say(f"- {line}")
