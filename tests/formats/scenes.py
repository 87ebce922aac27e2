"""Makes the real code write every stored format. `script/formats` runs each `record_` function."""

import json
import socket
from importlib.metadata import version

import pytest

from squad_fleet.automation.machines.tasks import TASKS
from squad_fleet.core.files import Folder
from squad_fleet.team.layers import project_layer
from squad_fleet.team.team import starter_files
from squad_fleet.testing.model.steps import bash, http_error, result
from squad_fleet.testing.model.steps import write as writes
from tests.formats import samples
from tests.support.approvals import approve
from tests.support.automation import project
from tests.support.definitions import PATH, definition
from tests.support.polling import DAY, propose
from tests.support.repos import write
from tests.support.shop import ISSUE_BODY, ISSUE_TITLE, SHOP
from tests.support.squads import CONFIG, FLEET, MANIFEST, REGISTRY, manifest, registry

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
DECISION = "Totals are integer cents."
CHAT = "Let us count quantities in the total, and then round it.\n"
TRANSCRIPT = "Backend:\n\n[new-decision] Logs use UTC.\n"
# The samples' costs must not move with the published prices.
PRICES = '[prices."claude-sample"]\ninput = 3\noutput = 15\n'
FILES = SHOP | {
    CONFIG: f'{SHOP[CONFIG]}model = "claude-sample"\ncheap_model = "claude-sample"\n{PRICES}'
}


@pytest.fixture
def keep(request, tmp_path_factory):
    name = request.node.name.removeprefix("record_")
    file = samples.FOLDER / version("squad-fleet") / f"{name}.yaml"
    if file.exists():
        pytest.skip(f"{file.name} is there already")

    def keep(sample):
        text = samples.as_yaml(sample)
        for local in (tmp_path_factory.getbasetemp(), samples.FOLDER.parents[2], "127.0.0.1"):
            assert str(local) not in text
        assert socket.gethostname() not in text.split()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")

    return keep


@pytest.fixture
def ran(squad, clock):
    def ran(*arguments, status=0, **host):
        clock.sleep(60)
        done = squad(*arguments, **host)
        assert done.status == status, done.stdout + done.stderr
        clock.sleep(60)

    return ran


@pytest.fixture
def team(tmp_path):
    return starter_files(project_layer(Folder(tmp_path)))


def start(sampler, files):
    repo = sampler.fake_github.create_repo("acme/shop", FILES | files)
    sampler.enter(repo, sampler.squad.cwd)
    return repo


def label(repo, clock, body=ISSUE_BODY, title=ISSUE_TITLE, also=()):
    issue = repo.open_issue(title, body, by="reporter")
    clock.sleep(60)
    issue.label(*also, "squad-ready")
    return issue


def record_issue(keep, sampler, ran, roles, team, clock):
    """A second round, as a runner leaves it that dies in the Tester's turn."""
    policy = "{policy: {auto: [pr.create, memory.update], notify: [commit.push]}}"
    shop = start(sampler, team | {PATH: definition("{daily: 50}", policy)})
    label(shop, clock, f"{ISSUE_BODY}\n\n![The cart]({shop.attach(PNG)})")
    roles.architect(lessons=[{"text": DECISION, "is_decision": True}]).rest()
    ran("run", "--issue", 1)
    shop.pull(2).review("CHANGES_REQUESTED", "", [("shop.py", 2, "Count first.")])
    replies = [{"request": 1, "text": "Swapped."}]
    roles.developer(roles.fix("count * price"), commit_subject="count first", replies=replies)
    roles.tester(sampler.saving)
    ran("run", "--issue", 1)
    keep(sampler.saved)


def record_follow_up(keep, sampler, ran, roles, clock):
    """A request whose round failed and was then answered, and CI that was given up on."""
    shop = start(sampler, {})
    label(shop, clock)
    roles.rest()
    ran("run", "--issue", 1)
    pull = shop.pull(2)
    pull.comment("/squad why a generator?")
    roles.developer(http_error(400), when="why a generator?")
    ran("run", "--issue", 1, status=1)
    roles.developer(
        bash("true"),
        nothing_to_change=True,
        replies=[{"request": 1, "text": "It is fine as it is."}],
        when="why a generator?",
    )
    ran("run", "--issue", 1)
    for _ in range(3):
        shop.run_workflow(pull.head, "failure", log="No space left on device")
        ran("run", "--issue", 1)
    keep(sampler.save())


def record_parked(keep, sampler, ran, roles, runner, clock):
    """An issue whose delegation was declined, and one that no machine can take."""
    shop = start(sampler, {REGISTRY: registry("acme/lines"), MANIFEST: manifest("shop")})
    lines = sampler.fake_github.create_repo("acme/lines", {MANIFEST: manifest("lines")})
    label(shop, clock)
    wanted = {"squad": "lines", "request": "Add a count to each line", "criteria": ["It counts"]}
    roles.product_owner().architect(approach="They go first.", delegations=[wanted])
    ran("run", "--issue", 1, status=4)
    lines.issue(1).close("not_planned")
    ran("run", "--issue", 1, status=4)
    sampler.fake_github.take_deliveries()
    label(shop, clock, "On the GPU.", "Train the model", also=["needs:gpu"])
    runner.drain()
    keep(sampler.save())


def record_fleet(keep, sampler, ran, clock, tmp_path):
    """HQ and two squads, after a poll of each one's delegations."""
    names = ["hq", "web", "api"]
    children = [{"name": name, "repo": f"acme/{name}"} for name in names[1:]]
    own = {"hq": {FLEET: json.dumps({"hq": "acme/hq", "children": children})}}
    for name in names:
        peers = registry(*(f"acme/{other}" for other in names if other != name))
        files = {MANIFEST: manifest(name), REGISTRY: peers, **own.get(name, {})}
        sampler.fake_github.create_repo(f"acme/{name}", files)
    hq, web, api = (sampler.fake_github.repo(f"acme/{name}") for name in names)

    sampler.enter(web, tmp_path / "web")
    ran("delegate", "api", "Add paging", "--timeout", "1h")
    clock.sleep(DAY)
    ran("poll")
    sampler.enter(hq, tmp_path / "hq")
    ran("delegate", "api", "Retire v1", "--timeout", "1h")
    ran("delegate", "api", "Add an endpoint", "--criteria", "It answers")
    propose(api, api.issue(3))
    ran("decide", "Use UTC", "--affects", "web")
    hq.open_issue("Restyle", labels=["squad:web", "urgent"])
    hq.open_issue("For nobody", labels=["squad:route"])
    clock.sleep(DAY)
    ran("poll")
    keep(sampler.save())


def record_unattended(keep, sampler, ran, model, clock):
    """A busy day, a delivered routine and task, and one of each that waits for approval."""
    routines = [
        {"name": name, "schedule": "0 0 1 1 *", "agents": [agent]}
        for name, agent in (("digest", "scorer"), ("report", "scanner"))
    ]
    tasks = {
        f"{TASKS}/{name}.yaml": f"id: {name}\npayload: {{command: echo {name}}}\n"
        for name in ("build", "train")
    }
    config = {CONFIG: FILES[CONFIG] + "[machines]\nallow = ['echo *']\n"}
    machine = {".squad/machines/devbox.json": '{"name": "devbox", "capabilities": []}'}
    policy = "{policy: {auto: [commit.push], approve: [pr.create]}}"
    files = project(
        routines, files=tasks | config | machine, budget="{daily: 50}", approvals=policy
    )
    shop = start(sampler, files)
    sampler.squad.env["SQUAD_MACHINE"] = "devbox"
    model.script("scanner", result(answer="Dark mode."), when="asked for")
    for _ in range(32):
        ran("ask", "@scanner what is asked for?")
    clock.sleep(DAY)
    model.script("scorer", writes("digest.md", "Ranked.\n"), result(report="I ranked them."))
    model.script("scanner", writes("report.md", "All quiet.\n"), result(report="I wrote it."))
    for command in ("routine", "run", "digest"), ("task", "run", "build"):
        ran(*command, status=4)
        approve(clock, shop.issues[-1])
        ran(*command)
    ran("routine", "run", "report", status=4)
    ran("task", "run", "train", status=4)
    keep(sampler.save())


def record_local(keep, sampler, ran, model, roles, team):
    """A synced transcript, and a batch from a conversation that dies in its second task."""
    start(sampler, team)
    model.script("Scribe", result(learnings=[]))
    ran("sync", "-", stdin=TRANSCRIPT)
    write(sampler.squad.cwd.parent, {"cart.png": PNG})
    agreed = [{"title": "count quantities"}, {"title": "round the total"}]
    model.script("Product Owner", result(tasks=agreed), when="<conversation>")
    roles.rest()
    rounding = writes("rounding.py", "DIGITS = 2\n")
    roles.developer(rounding, commit_subject="round the total", when="round the total")
    roles.tester(sampler.saving, when="round the total")
    ran("run", "--from-conversation", "-", "--yes", "--image", "../cart.png", stdin=CHAT)
    keep(sampler.saved)
