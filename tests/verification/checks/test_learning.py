"""Which checks and formatters a project's files give, without running any."""

import json

import pytest
import yaml

from squad_fleet.services.config import parse_config
from squad_fleet.verification.checks.formatters import formatters_in
from squad_fleet.verification.project.hooks import HOOKS_FILE
from tests.verification.project.test_sources import CI, learn, workflow

__all__ = ["learn"]

HOOKS = """\
exclude: ^vendor/
repos:
- repo: https://github.com/astral-sh/ruff-pre-commit
  rev: 0123456789abcdef0123456789abcdef01234567  # frozen: v0.15.9
  hooks: [{id: ruff-check, args: [--fix]}, {id: ruff-format}]
- repo: https://github.com/PSF/black.git
  rev: 24.1.0
  hooks: [{id: black, args: [--check, -l, "100"]}]
- repo: https://git.example/hooks
  rev: v1.0
  hooks: [{id: own}, {id: slow, stages: [manual]}, {id: no-commit-to-branch}, {id: "a; b"}]
"""


def suites(sources):
    return [*sources.check_suites, *sources.checks_beside([w[0] for w in sources.projects])]


def commands(sources, kind="check"):
    return [each for suite in suites(sources) for each in suite.of(kind)]


def shown(sources, kind="check"):
    return [each.shown for each in commands(sources, kind)]


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"README.md": ""}, []),
        (
            package(lint="eslint .", typecheck="tsc", format="prettier -w ."),
            ["npm run lint", "npm run typecheck"],
        ),
        (package(lint="eslint --fix ."), []),
        ({"Makefile": "lint:\n\tshellcheck *.sh\nfmt:\n\tshfmt -w ."}, ["make lint"]),
        ({"Makefile": "lint:\n\tdocker run lint"}, []),
        ({"Makefile": "lint:\n\teslint src", **package(lint="eslint .")}, ["make lint"]),
        ({"go.mod": "module a"}, ["! gofmt -l . 2>&1 | grep -v ^vendor/", "go vet ./..."]),
        ({"Cargo.toml": ""}, ["cargo fmt --all --check"]),
        ({"tox.ini": "[testenv:lint]\ncommands = flake8"}, ["tox -e lint --skip-pkg-install"]),
        ({"pyproject.toml": "[tool.ruff]\n[tool.mypy]"}, []),
        ({"pyproject.toml": "[dependency-groups]\ndev = ['ruff']"}, []),
        (
            {
                "pyproject.toml": "[tool.ruff.format]\n[tool.mypy]",
                "requirements-dev.txt": "ruff\r\nmypy==1.9",
            },
            ["ruff check --no-fix .", "ruff format --check .", "mypy ."],
        ),
        ({"pyproject.toml": "[broken", "package.json": "{"}, []),
    ],
)
def test_without_ci_the_manifests_give_the_checks(learn, files, expected):
    assert shown(learn(files, test="")) == expected


def test_a_declared_tool_gets_its_locked_version(learn):
    lock = '[[package]]\nname = "ruff"\nversion = "0.4.2"\n'
    sources = learn({"pyproject.toml": "[tool.ruff]", "uv.lock": lock})
    assert "pip install ruff==0.4.2" in shown(sources, "setup")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["shellcheck a.sh"]),
        ({"test": "./other-tests"}, ["shellcheck a.sh"]),
        ({"setup": "./install"}, ["shellcheck a.sh"]),
        ({"test": "", "setup": ""}, ["shellcheck a.sh"]),
        ({"checks": "./own"}, ["./own"]),
        ({"checks": []}, []),
    ],
)
def test_ci_outranks_the_manifests_and_only_checks_outranks_ci(learn, settings, expected):
    files = {CI: workflow(test="shellcheck a.sh\n./run-tests"), **package(lint="eslint .")}
    assert shown(learn(files, **settings)) == expected


@pytest.mark.parametrize(("value", "expected"), [('"a"', ["a"]), ('""', []), ('["a", " "]', ["a"])])
def test_checks_are_one_command_or_several(value, expected):
    assert parse_config(f"checks = {value}").checks == expected


def test_checks_leave_the_suites_of_the_tests_as_they_are(learn):
    files = {
        CI: workflow(test="uv sync\nuv run pytest\nuv run --group lint mypy"),
        HOOKS_FILE: HOOKS,
    }
    with_checks, without = learn(files), learn(files, checks=[])
    assert with_checks.projects == without.projects
    assert "uv run --group lint mypy" in [
        c.text for s in with_checks.check_suites for c in s.commands
    ]


def test_the_set_up_of_a_configured_check_is_not_kept_offline_like_the_tests(learn):
    sources = learn({CI: workflow(test="uv run pytest")}, checks=["uv run --group lint mypy"])
    (setup,) = (each for each in commands(sources, "setup") if "lint" in each.text)
    assert "UV_OFFLINE" not in setup.env
    assert (
        commands(sources)[0].env["SQUAD_PYTHON"]
        == sources.projects[0][0].of("test")[0].env["SQUAD_PYTHON"]
    )


@pytest.mark.parametrize("text", [HOOKS, "\ufeff" + HOOKS.replace("\n", "\r\n")])
def test_a_known_hook_comes_from_its_package_and_any_other_from_its_repository(learn, text):
    sources = learn({HOOKS_FILE: text})
    installs = [each for each in commands(sources, "setup") if "hook_repos" in each.env]
    ruff, _, black, own = (yaml.safe_load(each.env["hook_repos"])[0] for each in installs)
    assert [each.split()[2] for each in shown(sources)] == [
        "ruff-check",
        "ruff-format",
        "black",
        "own",
    ]
    assert (ruff["repo"], ruff["hooks"][0]["additional_dependencies"]) == (
        "local",
        ["ruff==0.15.9"],
    )
    assert ruff["hooks"][0]["args"][-1] == "--no-fix"
    assert black["hooks"][1]["entry"] == "black -l 100"
    assert own == {"repo": "https://git.example/hooks", "rev": "v1.0", "hooks": [{"id": "own"}]}
    assert installs[0].env["hook_settings"] == 'exclude: "^vendor/"'


@pytest.mark.parametrize("text", ["", "[", "repos: 3", "repos: [1, {hooks: [{id: a}]}, {repo: x}]"])
def test_a_broken_list_of_hooks_gives_none(learn, text):
    sources = learn({HOOKS_FILE: text})
    assert shown(sources) == []
    assert [each.source for each in sources.passed_over] == [HOOKS_FILE] * (text == "[")


def test_a_configured_call_of_pre_commit_runs_the_hooks_that_it_names(learn):
    sources = learn({HOOKS_FILE: HOOKS}, checks=["pre-commit run black -a"])
    assert shown(sources) == ["pre-commit run black --all-files"]
    assert "install_hook black" in shown(sources, "setup")


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("uv run ruff format --check --diff src", ["uv run ruff format src"]),
        ("black --check -l 99 . && isort -c . && mypy", ["black -l 99 .", "isort ."]),
        ("npx prettier -c '**/*.md'", ["npx prettier --write '**/*.md'"]),
        ("biome ci --error-on-warnings src", ["biome format --write src"]),
        ('test -z "$(gofumpt -l -s .)"', ["gofumpt -w -s ."]),
        ("cargo +nightly fmt --all -- --check", ["cargo +nightly fmt --all --"]),
        ("ls *.c | xargs clang-format-18 --dry-run -Werror", ["ls *.c | xargs clang-format-18 -i"]),
        ("cd web && dprint check", ["cd web\ndprint fmt"]),
        ("ruff check --fix src", ["ruff check --fix-only --fixable=I001 src"]),
        (
            "for d in a b; do black --check $d; eslint --fix $d; mypy $d; done",
            ["for d in a b; do black $d; true; true; done"],
        ),
        ("eslint --fix . && black --version", []),
    ],
)
def test_a_check_of_the_format_becomes_a_formatter(learn, check, expected):
    sources = learn({"README.md": ""}, checks=[check], setup="")
    assert [each.text for each in formatters_in(commands(sources), sources.project)] == expected


def test_a_formatter_in_a_substitution_makes_a_line_of_ci_a_check(learn):
    line = 'test -z "$(gofmt -l .)"'
    assert shown(learn({CI: workflow(lint=line)})) == [line]


def test_a_fixer_is_a_check_if_ci_then_fails_for_any_edit(learn):
    sources = learn({CI: workflow(style={"steps": ["black .", "git diff --exit-code", "isort ."]})})
    assert shown(sources) == ["black . && git diff --exit-code"]
    assert [each.text for each in formatters_in(commands(sources), sources.project)] == ["black ."]


def test_eslint_formats_only_with_a_plugin_for_that(learn):
    files = {"package.json": json.dumps({"devDependencies": {"eslint-plugin-prettier": "5"}})}
    sources = learn(files, checks=["eslint src"], setup="")
    (formatter,) = formatters_in(commands(sources), sources.project)
    assert formatter.text.startswith("eslint --fix --fix-type layout src\n")


@pytest.mark.parametrize(
    ("in_ci", "expected"),
    [("eslint .", ["eslint .", "npx tsc --noEmit"]), ("tsc -p . --noEmit", ["tsc -p . --noEmit"])],
)
def test_types_that_only_the_test_script_checks_are_checked_beside_ci(learn, in_ci, expected):
    files = {CI: workflow(test=f"{in_ci}\n./run-tests"), "tsconfig.json": "{}"}
    assert shown(learn(files | package(test="vitest run --typecheck"))) == expected
