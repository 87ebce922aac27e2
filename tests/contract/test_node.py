"""Node's package managers and test runners, on small projects without any config."""

import hashlib
import io
import json
import os
import platform
import shutil
import sys
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from squad_fleet.verification.settings import CheckSettings
from squad_fleet.verification.verifier import Verifier
from tests.contract.toolchains import with_toolchains
from tests.support.repos import commit, make_repo, write
from tests.support.runner_samples import package

pytestmark = pytest.mark.contract

IGNORED = {".gitignore": "node_modules\ndist\n.pnp.*\n.yarn\n"}
ADD = "exports.add = (a, b) => a %s b;\n"
TEST = """const { test } = require("%s");
test("%s", () => require("node:assert").equal(require("lib").add(%s), 4));
"""
BERRY_LOCK = "__metadata:\n  version: 8\n  cacheKey: 10c0\n" + "".join(
    f'\n"{keys}":\n  version: 0.0.0-use.local\n  resolution: "{keys.rpartition(" ")[2]}"\n{needs}'
    "  languageName: unknown\n  linkType: soft\n"
    for keys, needs in [
        ("app@workspace:app", '  dependencies:\n    lib: "workspace:*"\n'),
        ("lib@workspace:*, lib@workspace:lib", ""),
        ("root-workspace-0b6124@workspace:.", ""),
    ]
)


@pytest.mark.parametrize(
    ("manager", "runner", "dependency"),
    [
        ("npm", "node --test", "*"),
        ("pnpm@9.15.9", "node --test", "workspace:*"),
        ("yarn@1.22.22", "NODE_OPTIONS=--no-warnings node --test", "*"),
        ("yarn@4.9.2", "node --test", "workspace:*"),
        ("bun@1.2.20", "bun test", "workspace:*"),
    ],
)
def test_a_workspace_is_tested_with_its_manager_and_with_the_build_of_each_tree(
    squad, manager, runner, dependency
):
    name = manager.partition("@")[0]
    library = "bun:test" if name == "bun" else "node:test"
    top = {"private": True, "packageManager": manager, "workspaces": ["lib", "app"]}
    build = {"postinstall": "mkdir -p dist && cp add.js dist/add.js"}
    scripts = {"test": f"{name} run unit", "unit": runner}
    manifests = {
        "package.json": top,
        "lib/package.json": {"name": "lib", "main": "dist/add.js", "scripts": build},
        "app/package.json": {
            "name": "app",
            "dependencies": {"lib": dependency},
            "scripts": scripts,
        },
    }
    files = {path: json.dumps({"version": "1.0.0", **each}) for path, each in manifests.items()}
    files |= {"lib/add.js": ADD % "*", "app/old.test.js": TEST % (library, "doubles", "2, 2")}
    files |= {"pnpm-workspace.yaml": "packages: [lib, app]\n"} if name == "pnpm" else {}
    files |= {"yarn.lock": BERRY_LOCK} if manager.startswith("yarn@4") else {}
    make_repo(squad.cwd, files | IGNORED)
    commit(
        squad.cwd, {"lib/add.js": ADD % "+", "app/new.test.js": TEST % (library, "adds", "1, 3")}
    )
    result = squad("verify", "--json", "--base", "HEAD~1", env=with_toolchains(squad.env))
    assert result.status == 0, result.stdout
    assert result.json["tests"]["passed"] == 2
    assert [test.rpartition("/")[2] for test in result.json["fails_without_change"]] == [
        "new.test.js::adds"
    ]


RUNNERS = {
    "jest@29.7.0": ("NODE_OPTIONS=--no-warnings jest --bail test/", "", ""),
    "vitest@3.2.4": ("vitest run --bail 1 test/", 'import { it } from "vitest";', ""),
    "mocha@5.2.0": ("mocha -b --reporter tap", "", ""),
    "jasmine@5.8.0": ("jasmine 'test/*.js'", "", ""),
    "ava@6.4.1": (
        "ava --fail-fast test",
        # AVA refuses equal names.
        'const ava = require("ava"); let n = 0;'
        "const it = (name, run) => ava(++n == 2 ? `${name}[2]` : name, (t) => t.pass(run()));",
        "",
    ),
    "uvu@0.5.6": ("uvu test", 'const { test: it } = require("uvu");', "it.run();"),
}
CHECKS = """
it("adds", () => {});
it("adds", () => { if (/report/.test(process.env.NODE_OPTIONS)) throw new Error("hooked"); });
it("breaks", () => { throw new Error("one is not two"); });
"""


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_runner_names_each_test_and_runs_only_those_asked_for(squad, open_workspace, runner):
    (script, before, after), (name, version) = RUNNERS[runner], runner.split("@")
    other = f'{before} it("other", () => {{}}); {after}'
    files = {"package.json": package(script, **{name: version}), "elsewhere/c.test.js": other}
    files |= {"test/a.test.js": before + CHECKS + after, "test/b.test.js": other}
    workspace = open_workspace(make_repo(squad.cwd, files), env=with_toolchains(squad.env))
    head = workspace.checkout.head
    verifier = Verifier(workspace, CheckSettings(), head)
    verifier.prepare()
    assert {case.id: case.outcome for case in verifier.test(head).cases} == {
        "test/a.test.js::adds": "passed",
        "test/a.test.js::adds[2]": "passed",
        "test/a.test.js::breaks": "failed",
        "test/b.test.js::other": "passed",
    }
    some = verifier.test_named(head, ["test/b.test.js", "elsewhere/c.test.js"])
    assert (list(some.by_id), some.status) == (["test/b.test.js::other"], 0)


def test_our_hook_does_not_lower_the_projects_coverage(squad):
    script = "node --test --experimental-test-coverage --test-coverage-lines=100"
    files = {"a.test.js": 'require("node:test")("adds", () => require("./a").add());'}
    make_repo(squad.cwd, files | {"a.js": ADD % "+", "package.json": package(script)})
    report = squad("verify", "--json", env=with_toolchains(squad.env)).json
    assert (report["outcome"], report["tests"]["passed"]) == ("passed", 1), report


@pytest.fixture
def mirror(tmp_path):
    """The folder and the address of a server of Node's releases."""
    folder = tmp_path / "mirror"
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield folder, f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("is_intact", [True, False])
def test_a_pinned_node_is_fetched_if_its_checksum_is_right(squad, mirror, is_intact):
    env, (folder, url) = with_toolchains(squad.env), mirror
    folders = env["PATH"].split(os.pathsep)
    path = os.pathsep.join(each for each in folders if not shutil.which("micromamba", path=each))
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    release, archive = f"node-v58.1.0-{sys.platform}-{machine}", io.BytesIO()
    node = f'#!/bin/sh\nFETCHED=yes exec {shutil.which("node", path=path)} "$@"\n'.encode()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        entry = tarfile.TarInfo(f"{release}/bin/node")
        entry.mode, entry.size = 0o755, len(node)
        tar.addfile(entry, io.BytesIO(node))
    digest = hashlib.sha256(archive.getvalue() * is_intact).hexdigest()
    write(folder, {"latest-v58.x/SHASUMS256.txt": f"{digest}  {release}.tar.gz\n"})
    (folder / f"latest-v58.x/{release}.tar.gz").write_bytes(archive.getvalue())
    test = 'require("node:test")("fetched", { skip: !process.env.FETCHED }, () => {});'
    test += 'require("node:test")("runs", () => {});'
    files = {"package.json": package("node a.js", local="file:local"), "local/package.json": "{}"}
    make_repo(squad.cwd, files | IGNORED | {".nvmrc": "58\n", "a.js": test})
    result = squad("verify", "--json", env=env | {"PATH": path, "NODEJS_ORG_MIRROR": url})
    assert result.json["tests"] == {"passed": 1 + is_intact, "failed": 0, "skipped": 1 - is_intact}
