"""For each runner, a small suite with every kind of outcome, and what must be read from it."""

import json
from typing import NamedTuple


class Sample(NamedTuple):
    """A test command, the files that it runs on, and the outcome of each test."""

    command: str
    files: dict
    outcomes: dict


def package(script, **tools):
    """Return a package.json with this test script and these development tools."""
    return json.dumps({"name": "sample", "scripts": {"test": script}, "devDependencies": tools})


def javascript(prelude):
    return f"""{prelude}
describe("math", () => {{
  it("adds # one", () => {{}});
  it("breaks", () => {{ throw new Error("one is not two"); }});
  it.skip("later", () => {{}});
  describe("deep", () => {{ it("holds", () => {{}}); }});
}});
"""


def javascript_outcomes(prefix):
    return {
        f"{prefix}math::adds # one": "passed",
        f"{prefix}math::breaks": "failed",
        f"{prefix}math::later": "skipped",
        f"{prefix}math::deep::holds": "passed",
    }


PYTEST = """import subprocess, sys, pytest, common
@pytest.mark.parametrize("n", [1, -1])
def test_adds(n): pass
class TestMath(common.Mixin):
    def test_breaks(self): assert 1 == 2, "one is not two"
@pytest.mark.xfail
def test_later(): assert False
def test_nested(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 1
"""
UNITTEST = '''import sys, unittest
class Math(unittest.TestCase):
    def test_adds(self):
        """Has a docstring."""
        print("noise", file=sys.stderr)
    def test_breaks(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(1, n, "one is not two")
    @unittest.skip("not yet")
    def test_later(self): pass
'''
GO = Sample(
    "go test ./...",
    {
        "go.mod": "module example.com/m\n\ngo 1.21\n",
        "m_test.go": """package m
import "testing"
func TestAdds(t *testing.T) { t.Parallel(); t.Run("two numbers", func(t *testing.T) {}) }
func TestBreaks(t *testing.T) { t.Parallel(); t.Error("one is not two") }
func TestLater(t *testing.T) { t.Skip() }
""",
        "gone/gone_test.go": "package gone\nvar _ = missing()\n",
    },
    {
        "example.com/m::TestAdds": "passed",
        "example.com/m::TestAdds::two_numbers": "passed",
        "example.com/m::TestBreaks": "failed",
        "example.com/m::TestLater": "skipped",
        "example.com/m/gone": "unloaded",
    },
)
NODE_TEST = Sample(
    "npm test",
    {
        "package.json": package("node --test"),
        "a.test.js": javascript('const { describe, it } = require("node:test");'),
        "b.test.js": 'require("./missing");',
    },
    javascript_outcomes("a.test.js::") | {"b.test.js": "unloaded"},
)
TAPE = Sample(
    "npm test",
    {
        "package.json": package("tape test.js", tape="5.9.0"),
        "test.js": """const test = require("tape");
test("adds", (t) => { t.equal(1, 1); t.end(); });
test("breaks", (t) => { t.equal(1, 1); t.equal(1, 2, "one is not two"); t.end(); });
""",
    },
    {"test.js::adds": "passed", "test.js::breaks": "failed"},
)
WITHOUT_HOOK = 'NODE_OPTIONS= "$(node --print process.execPath)"'
SAMPLES = {
    "pytest": Sample(
        "make test",
        {
            "Makefile": "test:\n\t-python3 -m pytest a\n\tpython3 -m pytest b\n",
            "pytest.ini": "[pytest]\naddopts = -x\n",
            "a/common.py": "class Mixin:\n    def test_inherited(self): pass",
            "a/test_a.py": PYTEST,
            "b/test_b.py": "import missing",
        },
        {
            "a/test_a.py::test_adds[1]": "passed",
            "a/test_a.py::test_adds[-1]": "passed",
            "a/test_a.py::TestMath::test_breaks": "failed",
            "a/test_a.py::TestMath::test_inherited": "passed",
            "a/test_a.py::test_later": "skipped",
            "a/test_a.py::test_nested": "passed",
            "b/test_b.py": "unloaded",
        },
    ),
    "unittest": Sample(
        "make test",
        {
            "Makefile": "test:\n\tpython3 -m unittest\n",
            "tests/__init__.py": "",
            "tests/test_a.py": UNITTEST,
            "tests/test_b.py": "import missing",
        },
        {
            "tests::test_a::Math::test_adds": "passed",
            "tests::test_a::Math::test_breaks": "failed",
            "tests::test_a::Math::test_later": "skipped",
            "tests::test_b": "unloaded",
        },
    ),
    "node": NODE_TEST._replace(command="node --test --test-reporter=tap"),
    "node-tap": Sample(
        f"{WITHOUT_HOOK} --test --test-reporter=tap",
        NODE_TEST.files,
        javascript_outcomes("") | {"b.test.js": "unloaded"},
    ),
    "jest": Sample(
        "npm test",
        {
            "package.json": package("jest", jest="29.7.0"),
            "a.test.js": javascript(""),
            "b.test.js": 'require("./missing");',
        },
        javascript_outcomes("a.test.js::") | {"b.test.js": "unloaded"},
    ),
    "vitest": Sample(
        "npm test",
        {
            "package.json": package("vitest", vitest="3.2.4"),
            "a.test.mjs": javascript('import { describe, it } from "vitest";'),
            "b.test.mjs": 'import "./missing";',
        },
        javascript_outcomes("a.test.mjs::") | {"b.test.mjs": "unloaded"},
    ),
    "mocha": Sample(
        "make test",
        {
            "Makefile": ".PHONY: test\ntest:\n\tnpm test\n",
            "package.json": package("mocha --reporter dot", mocha="10.8.2"),
            ".mocharc.yml": "bail: true",
            "test/a.js": javascript(""),
        },
        javascript_outcomes("test/a.js::"),
    ),
    "mocha-esm": Sample(
        "npm test",
        {
            "package.json": package("mocha -r esm", mocha="8.4.0", esm="3.2.25"),
            ".nvmrc": "20",
            "test/a.js": javascript('import "assert";'),
        },
        javascript_outcomes("test/a.js::"),
    ),
    "tape": TAPE,
    "tape-tap": Sample(
        f"{WITHOUT_HOOK} test.js", TAPE.files, {"adds": "passed", "breaks": "failed"}
    ),
    "go": GO,
    "go-json": GO._replace(command="go test -json ./..."),
    "cargo": Sample(
        "cargo test --no-fail-fast",
        {
            "Cargo.toml": '[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": """/// ```
/// sample::add();
/// ```
pub fn add() {}
#[cfg(test)]
mod tests {
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[ignore = "not yet"] fn later() {}
}
""",
            "tests/math.rs": '#[test] fn breaks() { assert_eq!(1, 2, "one is not two") }\n',
        },
        {
            "sample::tests::panics": "passed",
            "sample::tests::later": "skipped",
            "tests/math.rs::breaks": "failed",
            "src/lib.rs::add": "passed",
        },
    ),
}


def assert_read_rightly(run, sample):
    assert {case.id: case.outcome for case in run.cases} == sample.outcomes
    assert all("one is not two" in c.detail for c in run.cases if c.outcome == "failed")
