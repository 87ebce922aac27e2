"""Helpers for tests of the team and its memory."""

TOKEN = "ghp_" + "a1B2" * 9


def history_path(member):
    """Return the path of a member's history."""
    return f".squad/agents/{member}/history.md"


def dated_section(day, *facts):
    """Return a history's section for one day."""
    return f"## {day}\n\n" + "".join(f"- {fact}\n" for fact in facts) + "\n"


def planned_agents(squad, question, **options):
    """Return the members whom `squad ask` would ask, as its JSON describes them."""
    done = squad("ask", "--dry-run", "--json", question, **options)
    assert done.status == 0, done.stderr
    return done.json["agents"]


def routed_names(squad, question):
    """Return the names of the members whom `squad ask` would ask."""
    return [agent["name"] for agent in planned_agents(squad, question)]


def entry_counts(squad):
    """Return the number of entries in each member's history."""
    done = squad("status", "--json")
    assert done.status == 0, done.stderr
    return {agent["name"]: agent["entries"] for agent in done.json["agents"]}
