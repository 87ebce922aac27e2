import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.automation.triggers.duck import tidy_sheet
from squad_fleet.core.errors import BadInput

CLEAN = "title,cost,note\r\nDown,5,\r\nSlow,7,\r\n"
QUERIES = ["SELECT sum(cost) > 9 FROM tickets", "SELECT count(*) > 1 FROM tickets"]


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(
    "saved",
    [
        "Tickets,,\n,,\ntitle,cost,note\nDown,5,\n,,\nSlow,7,\n",
        "Tickets, by cost\ntitle; cost ;note\nDown;5;\nSlow;7;\n",
        "Exported:,2026-06-01\n\ntitle,cost,note\nDown,5,\nSlow,7,\nTotal,12,\n",
        "sep=;\ntitle;cost;note;;\nDown;5\ntitle;cost;note\nSlow;7\n",
        "```csv\ntitle\tcost\tnote\nDown\t5\nSlow\t7\n```\n",
    ],
)
def test_a_saved_sheet_reads_like_the_clean_file(saved, query):
    assert tidy_sheet(saved, "t.csv", query) == CLEAN


def test_a_title_above_one_column_is_told_by_the_query():
    assert tidy_sheet("Costs\ncost\n5\n", "t.csv", QUERIES[0]) == "cost\r\n5\r\n"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("\n,,\n", "t.csv is empty"),
        ("title,cost\nDown,5\nSlow,1,200\n", "'200' has more cells"),
        ("title,cost\nDown,01/02/2026\n", "day and month cannot be told apart"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, cause):
    with pytest.raises(BadInput, match=cause):
        tidy_sheet(saved, "t.csv", QUERIES[0])


@given(st.lists(st.lists(st.text('ab,;|"\n', min_size=1), min_size=2, max_size=2), max_size=4))
def test_any_cells_survive(cells):
    rows = [["title", "cost"], *([f"x{cell}x" for cell in row] for row in cells)]
    saved = io.StringIO()
    csv.writer(saved, lineterminator="\n").writerows(rows)

    assert list(csv.reader(io.StringIO(tidy_sheet(saved.getvalue(), "t.csv", QUERIES[0])))) == rows
