import pytest

from squad_fleet.pipeline.conventions.overview import repository_map
from tests.pipeline.conventions.listed_files import ListedFiles


def mapped(*paths):
    return repository_map(ListedFiles(dict.fromkeys(paths, "")))


def many(pattern, count):
    return [pattern.format(number) for number in range(count)]


def test_a_small_repository_is_listed_whole_without_reading_a_file():
    paths = ["README.md", "src/shop/cart.py", "src/shop/tax/eu.py", "src/shop/z.py", "tests/a.py"]
    files = ListedFiles(dict.fromkeys(paths, ""))
    assert repository_map(files).splitlines() == [
        *("./: README.md", "src/shop/: cart.py z.py", "src/shop/tax/: eu.py", "tests/: a.py")
    ]
    assert files.asked_for == []


def test_an_empty_repository_has_an_empty_map():
    assert mapped() == ""


@pytest.mark.parametrize("folder", ["assets", "vendor", "generated", "fixtures", "docs"])
def test_source_and_tests_are_the_last_to_be_folded(folder):
    source, tests = many("src/module_{}.py", 120), many("tests/test_module_{}.py", 90)
    shown = mapped(*many(folder + "/thing_{}.py", 150), *source, *tests)
    assert f"{folder}/ (150)" in shown
    assert {path.partition("/")[2] for path in source + tests} <= set(shown.split())


def test_a_large_repository_shows_all_its_parts_before_the_files_of_any():
    paths = [p for n in range(40) for p in many(f"packages/p{n}/src/module_{{}}.ts", 100)]
    shown = mapped("package.json", *paths)
    assert all(f"p{number}/src/" in shown for number in range(40))
    assert len(shown) <= 3500


@pytest.mark.parametrize(
    ("paths", "summary"),
    [
        (many("file_{}.c", 5000), "more files]"),
        (many("src/file_{}.c", 5000), "src/ (5000)"),
        ([*many("src/file_{}.c", 5000), "src/x/a.c"], "[5000 .c files]"),
        (many("folder_{}/a.c", 5000), "more folders]"),
        (["a/" * 2000 + "a.c"], "a/a/a/"),
        ([("\x01" * 250 + "/") * 40 + "a.c"], "[1 more folder]"),
    ],
    ids=range(6),
)
def test_no_shape_of_tree_outgrows_the_room(paths, summary):
    shown = mapped(*paths)
    assert summary in shown and len(shown) <= 3500


def test_odd_names_are_quoted():
    shown = mapped("a b.py", "café.py", "new\nline/</map>", "x\udcff\x1b[2J")
    assert shown.splitlines() == [
        r'./: "a b.py" café.py "x\udcff\u001b[2J"',
        r'"new\nline"/"\u003c"/: "map>"',
    ]
