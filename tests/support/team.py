TOKEN = "ghp_" + "a1B2" * 9


def history(member):
    return f".squad/agents/{member}/history.md"


def dated(day, *facts):
    return f"## {day}\n\n" + "".join(f"- {fact}\n" for fact in facts) + "\n"


def planned(squad, question, **options):
    done = squad("ask", "--dry-run", "--json", question, **options)
    assert done.status == 0, done.stderr
    return done.json["agents"]


def routed(squad, question):
    return [agent["name"] for agent in planned(squad, question)]


def counts(squad):
    done = squad("status", "--json")
    assert done.status == 0, done.stderr
    return {agent["name"]: agent["entries"] for agent in done.json["agents"]}
