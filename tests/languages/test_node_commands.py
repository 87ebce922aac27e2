"""What is learned from a Node project's files, on a machine with a stub Node 20. Nothing runs."""

import json

import pytest

from squad_fleet.core.files import Folder
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import Availability
from squad_fleet.languages.node.narrowing import narrow
from squad_fleet.languages.node.runtime import availability
from squad_fleet.languages.project import Project
from squad_fleet.verification.change import is_test_file
from squad_fleet.verification.project.purpose import Statement
from squad_fleet.verification.project.sources import CommandSources
from squad_fleet.verification.settings import CheckSettings
from tests.support.repos import write

HEADER = "".join(
    f"#define NODE_{part}_VERSION {number}\n"
    for part, number in [("MAJOR", 20), ("MINOR", 11), ("PATCH", 1)]
)
NPM = "npm install || npm install --legacy-peer-deps"
NPM_CI = "npm ci || npm install --legacy-peer-deps"
LOCKED = {"package-lock.json": "{}"}


def package(scripts=None, path="package.json", **fields):
    fields = {"scripts": scripts or {"test": "jest"}, "devDependencies": {"jest": "1"}, **fields}
    return {path: json.dumps(fields)}


def workflow(*steps):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    jobs = {"test": {"runs-on": "ubuntu-latest", "steps": steps}}
    return {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": jobs})}


def uses(action, **inputs):
    return {"uses": f"{action}@v4", "with": inputs}


def setup_node(version):
    return uses("actions/setup-node", **{"node-version": version})


@pytest.fixture
def project(tmp_path):
    """A function that makes a project. Node 20 is on PATH, and nvm has Node 18."""

    def make(files):
        programs = ["node/bin/node", ".nvm/versions/node/v18.20.4/bin/node"]
        write(tmp_path, dict.fromkeys(programs, "") | {"node/include/node/node_version.h": HEADER})
        (tmp_path / programs[0]).chmod(0o755)
        root = tmp_path / "project"
        write(root, files)
        return Project(Folder(root), root, {"PATH": f"{tmp_path}/node/bin", "HOME": str(tmp_path)})

    return make


def ways(project, **settings):
    found = CommandSources(CheckSettings(**settings), project).projects
    return [[command.shown for command in suite.commands] for each in found for suite in each]


WORKSPACE = (
    package(
        {
            "test": "run-s check:* unit",
            "check:style": "prettier --check .",
            "unit": "cross-env A=1 c8 --reporter lcov mocha",
            "ci": "concurrently npm:check:* 'npm run unit'",
            "static": "pnpm run /^check:/",
            "ship": "npm run unit",
            "postship": "npm publish",
            "all": "turbo run verify",
            "loop": "npm run loop",
        },
        workspaces=["packages/*"],
    )
    | package({"verify": "npm run go", "go": "vitest"}, "packages/a/package.json", name="@x/a")
    | package({"verify": "eslint ."}, "packages/b/package.json", name="@x/b")
)


@pytest.mark.parametrize(
    ("purpose", "line"),
    [
        ("test", "npm t"),
        ("test", "yarn -s ci"),
        ("test", "nr unit"),
        ("test", "pnpm vitest --coverage"),
        ("test", "pnpm exec jest"),
        ("test", "npx --yes nyc --reporter text ava"),
        ("test", "node --experimental-vm-modules node_modules/jest/bin/jest.js"),
        ("test", "node --import tsx --test"),
        ("test", "bun test"),
        ("test", "npm run all"),
        ("test", "npm --prefix packages/a run verify"),
        ("test", "pnpm -r verify"),
        ("test", "yarn workspace @x/a verify"),
        ("test", "npx nx run-many -t verify"),
        ("check", "pnpm --filter @x/b verify"),
        ("check", "npm run verify -w packages/b"),
        ("check", "pnpm static"),
        ("check", "yarn tsc -p . --noEmit"),
        ("build", "npx tsc"),
        ("build", "npm run loop"),
        ("build", "npm run test:gone --if-present"),
        ("setup", "yarn"),
        ("setup", "yarn --frozen-lockfile"),
        ("setup", "npm --prefix web ci"),
        ("setup", "corepack enable"),
        ("setup", "pnpm exec playwright install"),
        ("ignored", "npm audit --production"),
        ("ignored", "npx c8 report --reporter lcov"),
        ("publish", "npm run ship"),
        ("publish", "npx semantic-release"),
    ],
)
def test_a_line_of_ci_is_judged_by_the_scripts_behind_it(project, purpose, line):
    assert Statement(line, {}, project(WORKSPACE)).purpose() == purpose


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        (package(), [NPM, "npm test"]),
        (package() | LOCKED, [NPM_CI, "npm test"]),
        (package() | {"node_modules/a": "", "pnpm-lock.yaml": "", ".nvmrc": "24"}, ["npm test"]),
        ({"package.json": '\ufeff{"scripts":\r\n{"test": "node --test"}}'}, ["npm test"]),
        (package({"test:unit": "jest"}), [NPM, "npm run test:unit"]),
        (package({"test": "jest", "posttest": "npm audit"}), [NPM, "jest"]),
        (
            package(path="frontend/package.json"),
            [f"cd frontend && {NPM}", "cd frontend && npm test"],
        ),
        (
            package({"build": "tsc"}, workspaces=["libs/*"])
            | package(path="libs/a/package.json", main="dist/index.js"),
            [NPM, "npm run build", "npm run test --workspaces --if-present"],
        ),
    ],
)
def test_the_first_way_follows_from_the_manifest(project, files, commands):
    assert ways(project(files))[0] == commands


@pytest.mark.parametrize("scripts", [{"test": "echo no test specified"}, []])
def test_a_package_without_a_test_script_has_no_tests(project, scripts):
    assert ways(project({"package.json": json.dumps({"scripts": scripts})})) == []


def test_later_ways_add_the_build_then_drop_the_linters_then_the_install_scripts(project):
    scripts = {"pretest": "xo", "test": "npm run unit && tsd", "unit": "ava", "build": "tsc"}
    assert ways(project(package(scripts))) == [
        [NPM, "npm test"],
        [NPM, "npm run build", "npm test"],
        [NPM, "npm run build", "npm run unit"],
        ["npm install --legacy-peer-deps --ignore-scripts", "npm run build", "npm run unit"],
    ]


def test_a_way_on_an_older_node_follows_unless_the_project_rules_it_out(project):
    files = package() | {".nvmrc": "24"}
    assert ways(project(files))[:2] == [["install_node 24", NPM, "npm test"], [NPM, "npm test"]]
    files |= package(engines={"node": ">=24"})
    assert all(way[0] == "install_node 24" for way in ways(project(files)))


PNPM_9 = {"pnpm-lock.yaml": "lockfileVersion: '9.0'\n"}
BERRY = {"yarn.lock": "__metadata:\n  version: 8\n"}


@pytest.mark.parametrize(
    ("files", "installed"),
    [
        (package(packageManager="pnpm@9.1.0+sha512.abc") | LOCKED, "pnpm@9.1.0"),
        (package(devEngines={"packageManager": {"name": "pnpm", "version": "10"}}), "pnpm@10"),
        (package(packageManager="pnpm@https://example.com/1.tgz") | PNPM_9, "pnpm@9"),
        (package() | {"pnpm-lock.yaml": "lockfileVersion: 5.4\n"}, "pnpm@7"),
        (package() | {"pnpm-lock.yaml": "lockfileVersion: '6.0'\n" + "#\n" * 600_000}, "pnpm@8"),
        (package() | PNPM_9 | {"pnpm-workspace.yaml": "onlyBuiltDependencies: [a]"}, "pnpm@10"),
        (package() | workflow(uses("pnpm/action-setup", version=8), "pnpm i", "pnpm t"), "pnpm@8"),
        (package() | workflow("npm i -g pnpm@7", "pnpm i", "pnpm test"), "pnpm@7"),
        (package() | {"yarn.lock": "# yarn lockfile v1\n"}, "yarn@1"),
        (package() | BERRY, "@yarnpkg/cli-dist@4"),
        (package() | BERRY | {".yarnrc.yml": "yarnPath: .yarn/yarn.cjs\n"}, "yarn@1"),
        (package() | {"bun.lock": ""}, "bun@latest"),
    ],
)
def test_the_pinned_manager_is_installed_first(project, files, installed):
    assert ways(project(files))[0][0] == f"npm install --global {installed}"


@pytest.mark.parametrize(
    ("files", "fetched"),
    [
        (package() | {".nvmrc": "v20.1.0\r\n"}, None),
        (package() | {".nvmrc": "lts/hydrogen"}, None),
        (package() | {".nvmrc": "# ours\n22\n"}, "22"),
        (package() | {".node-version": "20.19"}, "20"),
        ({"package.json": '{"scripts": {"test": "node --test"}}', ".nvmrc": "22"}, "22"),
        (package() | {".tool-versions": "python 3.12\nnodejs 24.1.0\n"}, "24"),
        (package(volta={"node": "22.3.0"}), "22"),
        (package(engines={"node": "^18.17 || >= 20.5"}), None),
        (package(engines={"node": ">=21"}), "22"),
        (package(engines={"node": "22.3.0"}), "22.3.0"),
        (package(packageManager="pnpm@11.0.0"), "22"),
        (package() | {".nvmrc": "22"} | workflow(setup_node("lts/*"), "npm i", "npm test"), "24"),
        (package() | LOCKED | workflow(setup_node("12.x"), "npm ci", "npm test"), "12"),
        (package() | workflow(setup_node("12.x"), "npm i", "npm test"), None),
        (package() | LOCKED | {".nvmrc": "0.10"}, None),
    ],
)
def test_node_is_fetched_only_where_none_at_hand_fits(project, files, fetched):
    found = [each for each in ways(project(files))[0] if each.startswith("install_node")]
    assert found == [f"install_node {fetched}"] * bool(fetched)


def test_an_installed_node_is_put_on_path(project, tmp_path):
    sources = CommandSources(CheckSettings(), project(package() | {".nvmrc": "18"}))
    for command in sources.projects[0][0].commands:
        assert f"{tmp_path}/.nvm/versions/node/v18.20.4/bin" in command.path


def test_rows_of_a_matrix_are_rated_by_the_node_at_hand(project):
    machine = project(package())
    rated = [availability("node", each, machine) for each in ("20.x", "18", "22", "23-nightly")]
    assert rated == list(Availability)


@pytest.mark.parametrize(
    ("steps", "commands"),
    [
        (["npm i -fg corepack && corepack enable", "npm ci"], ["npm ci"]),
        ([uses("bahmutov/npm-install")], [NPM_CI]),
        (["npm ci", "npx playwright install --with-deps"], ["npm ci", "npx playwright install"]),
        (["npm ci", "npm install ./packed.tgz"], ["npm ci", "true"]),
        (["npm ci", "npx jest --ci", "npx tsx make.ts"], ["npm ci", "install_for_npx tsx"]),
    ],
)
def test_the_set_up_of_ci_is_fitted_to_the_sandbox(project, steps, commands):
    files = package() | LOCKED | workflow(*steps, "npm test")
    suite = CommandSources(CheckSettings(), project(files)).projects[0][0]
    assert [command.text for command in suite.of("setup")] == commands


def test_checks_of_the_packed_project_are_left_out(project):
    files = package() | workflow("npm install ./packed.tgz", "npx tsc --noEmit")
    sources = CommandSources(CheckSettings(), project(files))
    assert [suite.commands for suite in sources.check_suites] == [()]


def test_the_commands_of_the_config_keep_their_text(project):
    setup = "corepack enable && npm install ./packed.tgz"
    found = ways(project(package()), setup=setup, test="npm test")
    assert found == [["npm install --global corepack", setup, "npm test"]]


@pytest.mark.parametrize(
    ("scripts", "builds"),
    [
        ({"prepare": "tsc"}, ["npm run prepare"]),
        ({"prepare": "husky install"}, []),
        ({"postinstall": "patch-package && node generate.js"}, ["node generate.js"]),
        ({"postinstall": "cd web && npm install"}, []),
        ({"prepare": "npm run build", "build": "tsc", "pretest": "npm run build"}, []),
    ],
)
def test_what_installing_builds_is_built_again_on_every_tree(project, scripts, builds):
    assert ways(project(package({"test": "jest", **scripts})))[0] == [NPM, *builds, "npm test"]


def test_a_build_inside_a_set_up_script_is_run_again(project):
    files = package({"bootstrap": "npm ci && cd web && npm run make", "test": "jest"})
    found = ways(project(files | workflow("npm run bootstrap", "npm test")))[0]
    assert found == ["npm run bootstrap", "cd web && npm run make", "npm test"]


def test_members_are_built_after_those_that_they_need(project):
    files = package(workspaces=["*"])
    files |= package({"prepare": "tsc"}, "a/package.json", name="a", dependencies={"b": "*"})
    files |= package({"prepare": "tsc"}, "b/package.json", name="b")
    assert ways(project(files))[0][1:3] == ["cd b && npm run prepare", "cd a && npm run prepare"]


@pytest.mark.parametrize(
    ("script", "files", "is_narrowed"),
    [
        ("mocha", {"test/a.js": "it('adds')"}, True),
        ("mocha", {"test/a.js": "exports.three = 3"}, False),
        ("mocha", {"test/a.js": "it('adds')", "test/index.js": "require('./a')"}, False),
        ("node --test --test-coverage-lines=100", {"test/a.js": "it('adds')"}, False),
    ],
)
def test_a_run_is_narrowed_only_where_that_is_safe(project, script, files, is_narrowed):
    command = ProjectCommand("test", "npm test")
    limited = narrow(command, [NamedTests("test/a.js")], project(package({"test": script}) | files))
    assert (limited != command) == is_narrowed


def test_test_files_are_told_from_their_helpers():
    tests = "test.js a.spec.tsx index.test-d.ts test/parse.js src/__tests__/a/b.js spec/aSpec.js"
    others = "src/latest.js test/helpers/a.js test/fixtures/a.js test/_a.js test/a.d.ts"
    assert list(filter(is_test_file, f"{tests} {others}".split())) == tests.split()
