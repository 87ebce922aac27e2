"""A squad with routines and triggers, and what its agents do."""

import yaml

from squad_fleet.governance.records import AUDIT
from squad_fleet.services.context import Context
from squad_fleet.services.governance import record_store_for
from squad_fleet.testing.model.steps import result, write
from tests.support.definitions import PATH, definition

HOUR = 3600
PULSE = {"name": "pulse", "schedule": "0 * * * *", "agents": ["scanner"]}


def trigger(name, condition, **more):
    """Return a trigger's entry, for the agent `scanner`."""
    return {"name": name, "agent": "scanner", "condition": condition, **more}


def squad_files(routines=(), triggers=(), more="", files=None, **front):
    """Return the files of a repository whose squad has the agents `scanner` and `scorer`."""
    blocks = [
        f"## {title.title()}\n\n```yaml\n{yaml.safe_dump({title: list(entries)})}```\n"
        for title, entries in {"routines": routines, "triggers": triggers}.items()
        if entries
    ]
    text = definition(more="\n".join([*blocks, more]), **front)
    return {PATH: text, PATH.replace("SQUAD", "scorer"): "Rank things.\n", **(files or {})}


def writes_a_report(model, agent="scanner", path="reports/week.md"):
    """Script an agent's turn in which it writes a file."""
    model.script(agent, write(path, "All quiet.\n"), result(report="I wrote the report."))


def only_reports(model, agent="scanner"):
    """Script an agent's turn in which it changes nothing."""
    model.script(agent, result(report="Nothing new."))


def run_states(ran):
    """Return the state of each run in a command's JSON output, by its name."""
    return {run["name"].removeprefix("research/"): run["state"] for run in ran.json["runs"]}


def audit_trail(squad):
    """Return the subject and event of each entry in the audit trail."""
    with Context(squad.host()) as context:
        book = record_store_for(context).read()
        return [(entry.subject, entry.event) for entry in book.read(AUDIT, *book.pages(AUDIT))]
