import json
from datetime import UTC, datetime

from tests.support import conditions
from tests.support.conditions import FRESH, REFUSALS, VERDICTS, with_conditions
from tests.support.corpus import for_each_corpus
from tests.support.repos import write


def now():
    return datetime.now(UTC).isoformat(timespec="seconds")


def test_conditions_only_read_their_tables_and_end_in_time(squad, make_local_repo, tmp_path):
    write(tmp_path, {"outside.csv": "a\n1\n"})
    refusals = REFUSALS | {
        f"SELECT count(*) > 0 FROM '{tmp_path}/outside.csv'": "may not read files",
        f"COPY tickets TO '{tmp_path}/copy.csv'": "single SELECT",
        "SELECT true FROM lost": "lost.csv, which [triggers.tables] names, does not exist",
    }
    config = "[triggers]\nseconds = 0.7\ntables = {tickets = 'tickets.csv', lost = 'lost.csv'}"
    tickets = {"tickets.csv": f"title,urgent,opened_at\nDown,true,{now()}\n"}
    make_local_repo(with_conditions([*refusals, *VERDICTS], config, tickets))

    conditions.check(squad, VERDICTS, refusals)

    assert not (tmp_path / "copy.csv").exists()


def test_data_files_are_read_as_people_save_them(squad, make_local_repo):
    files = {
        "empty.csv": "urgent,opened_at\n",
        "excel.csv": f"\ufeffTickets\r\n\r\nUrgent ; Opened_At\r\n TRUE ; {now()}\r\n;\r\n",
        "lines.jsonl": json.dumps({"urgent": True, "opened_at": now()}),
    }
    tables = {name.partition(".")[0]: name for name in files}
    verdicts = {FRESH.replace("tickets", table): table != "empty" for table in tables}
    config = "[triggers.tables]\n" + "".join(f"{t} = '{file}'\n" for t, file in tables.items())
    write(make_local_repo(with_conditions(verdicts, config)), files)

    conditions.check(squad, verdicts, {})


@for_each_corpus()
def test_the_published_examples_work_unchanged(squad, make_local_repo, model, corpus):
    data = {
        ".squad/config.toml": "[triggers.tables]\nnews_feed = 'n.csv'\nlatest_metrics = 'm.json'",
        "n.csv": f"competitor_mentioned,created_at\ntrue,{now()}\n",
        "m.json": '[{"name": "daily_cost_usd", "value": 120.5}]',
    }
    make_local_repo(conditions.published_examples(corpus) | data)

    conditions.check_published_examples(squad, model)
