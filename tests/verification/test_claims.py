import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.languages.reports import CaseResult
from squad_fleet.verification.compare import cases_named

CASES = [
    CaseResult("tests/test_slug.py", ("TestSlug", "test_trims[1]"), "passed"),
    CaseResult("tests/test_slug.py", ("TestSlug", "test_trims[-1]"), "passed"),
    CaseResult("tests/test_slug.py", ("test_trims_all",), "passed"),
    CaseResult("test/a.test.js", ("math", "adds two numbers"), "passed"),
    CaseResult("", ("example.com/m", "TestAdds", "big_ones"), "passed"),
    CaseResult("", ("tests", "test_old", "Old", "test_runs"), "passed"),
]


@pytest.mark.parametrize(
    ("claimed", "expected"),
    [
        ("tests/test_slug.py::TestSlug::test_trims", [0, 1]),
        ("`./tests/test_slug.py::test_trims[-1]`", [1]),
        ("tests.test_slug.test_trims_all", [2]),
        ("test_slug.py", [0, 1, 2]),
        ("test/a.test.js > math > adds two numbers", [3]),
        ("Math adds two numbers", [3]),
        ("m_test.go::TestAdds/big ones", [4]),
        ("tests/test_old.py::Old::test_runs", [5]),
        ("test_runs (tests.test_old.Old.test_runs)", [5]),
        ("tests/test_other.py::test_trims", []),
        ("tests/test_slug.py::test_invented", []),
        ("test_slug", []),
        ("trims", []),
        ("adds", []),
        ("", []),
    ],
)
def test_a_claim_finds_its_test_and_no_other(claimed, expected):
    assert cases_named(claimed, CASES) == [CASES[index] for index in expected]


@given(st.lists(st.text(min_size=1, max_size=12), min_size=1, max_size=3))
def test_a_test_is_always_found_by_the_name_that_the_evidence_gives_it(name):
    case = CaseResult("tests/test_a.py", tuple(name), "passed")
    assert cases_named(case.id, [case]) == [case]
