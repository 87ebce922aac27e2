from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.globs import PathGlobs


@pytest.mark.parametrize(
    ("globs", "matched", "missed"),
    [
        ("*.py", "a.py .a.py", "src/a.py a.pyc"),
        ("**/*.py", "a.py src/deep/a.py", "a.py/b"),
        ("**.py", "a.py src/a.py", "a.js"),
        ("src/*", "src/a", "src/a/b"),
        ("./src/**", "src/a src/a/b", "lib/src/a"),
        ("/src/", "src/a/b", "srcs/a"),
        ("src/api", "src/api/a.py", "src/api2/a.py"),
        ("**/tests/**/test_?.py", "tests/test_a.py a/tests/b/test_a.py", "tests/test_ab.py"),
        ("{src,lib}/*.{ts,{c,m}js}", "src/a.ts lib/a.mjs", "app/a.ts src/a.js"),
        ("app/[id]/*", "app/[id]/page.tsx app/i/page.tsx", "app/id/page.tsx"),
        (r"app/\[id\]/*", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("a[!b]c", "axc", "abc a/c"),
        ("src/** !**/*.md", "src/a.py", "src/a.md lib/a.py"),
        ("!docs", "src/a.py", "docs/a.md"),
        ("[z-a] ( {a [", "( {a [", "b"),
    ],
)
def test_what_a_glob_matches(globs, matched, missed):
    found = filter(PathGlobs(globs.split()).matches, [*matched.split(), *missed.split()])
    assert list(found) == matched.split()


def test_a_folder_counts_only_for_globs_that_name_it():
    globs = PathGlobs(["src/api/**/*.ts", "**/tests/*.py", "**/*.md"])
    folders = ["src", "src/api", "src/api/v1", "lib/tests", "lib/tests/data", "docs"]
    assert list(filter(globs.names_folder, folders)) == ["src/api", "src/api/v1", "lib/tests"]


@pytest.mark.parametrize(
    "glob", ["*a" * 100 + "b", "**/a*/" * 60 + "b", "{a,a}" * 90, "{a,b}" * 90]
)
def test_no_glob_takes_exponential_time(glob):
    assert not PathGlobs([glob]).matches("/".join(["a" * 200] * 100))


def by_trying_everything(parts, names):
    if not parts:
        return not names
    if parts[0] == "**":
        return any(by_trying_everything(parts[1:], names[n:]) for n in range(len(names) + 1))
    fits = bool(names) and fnmatchcase(names[0], parts[0])
    return fits and by_trying_everything(parts[1:], names[1:])


@given(
    st.lists(st.sampled_from(["**", "*", "a", "b", "a*", "*a*b", "?b*"]), max_size=5),
    st.lists(st.sampled_from(["a", "b", "ab", "aab", "bab"]), min_size=1, max_size=5),
)
def test_keeping_the_first_match_loses_none(folders, names):
    parts = [*folders, "*b"]
    assert PathGlobs(["/".join(parts)]).matches("/".join(names)) == by_trying_everything(
        parts, names
    )
