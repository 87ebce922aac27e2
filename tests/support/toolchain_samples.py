"""Samples for the runners that come with a toolchain of their own."""

from tests.support.runner_samples import Sample

JAVA_TEST = """package shop;
import static org.junit.jupiter.api.Assertions.assertEquals;
import org.junit.jupiter.api.*;
class MathTest {
    @Test void adds() {}
    @Test void breaks() { assertEquals(1, 2, "one is not two"); }
    @Test @Disabled void later() {}
}
"""
C_TEST = """#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {
    int status = atoi(words[1]);
    if (status == 1) puts("one is not two");
    return status;
}
"""
RUBY_TEST = """require "%s"
class MathTest < %s
  def test_adds; end
  def test_breaks; assert_equal 1, 2, "one is not two"; end
  def test_later; %s; end
end
"""


def outcomes(pattern):
    verdicts = {"adds": "passed", "breaks": "failed", "later": "skipped"}
    return {pattern % name: outcome for name, outcome in verdicts.items()}


TOOLCHAIN_SAMPLES = {
    "maven": Sample(
        "mvn -B test",
        {"src/test/java/shop/MathTest.java": JAVA_TEST},
        outcomes("shop::MathTest::%s"),
    ),
    "gradle": Sample(
        "gradle test",
        {"src/test/java/shop/MathTest.java": JAVA_TEST},
        outcomes("shop::MathTest::%s()"),
    ),
    "dotnet": Sample("dotnet test", {}, outcomes("Shop::MathTests::%s")),
    "ctest": Sample(
        "cmake -B build && cmake --build build && make -C build test",
        {
            "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
project(sample C)
enable_testing()
add_executable(math test.c)
add_test(Math.adds math 0)
add_test(Math.breaks math 1)
add_test(Math.later math 77)
set_tests_properties(Math.later PROPERTIES SKIP_RETURN_CODE 77)
add_test(unbuilt missing)
""",
            "test.c": C_TEST,
        },
        outcomes("Math.%s") | {"unbuilt": "unloaded"},
    ),
    "meson": Sample(
        "meson setup build && meson test -C build",
        {
            "meson.build": """project('sample', 'c')
math = executable('math', 'test.c')
test('adds', math, args: '0')
test('breaks', math, args: '1')
test('later', math, args: '77')
""",
            "test.c": C_TEST,
        },
        outcomes("sample::%s"),
    ),
    "automake": Sample(
        "autoreconf -i && ./configure && make check",
        {
            "configure.ac": "AC_INIT([sample], [1])\nAM_INIT_AUTOMAKE([foreign])\n"
            "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
            "Makefile.am": "LOG_COMPILER = sh\nTESTS = adds breaks later\n",
            "adds": "",
            "breaks": "echo one is not two; exit 1",
            "later": "exit 77",
        },
        outcomes("%s"),
    ),
    "rspec": Sample(
        "rspec",
        {
            "spec/math_spec.rb": """RSpec.describe "Math" do
  it("adds") { expect(system("rspec inner.rb", out: File::NULL)).to be false }
  it("breaks") { expect(1).to eq(2), "one is not two" }
  xit("later") {}
  context("with \\"é\\"") { it { is_expected.not_to be_nil } }
end
""",
            "inner.rb": 'RSpec.describe("Inner") { it("fails") { raise } }',
        },
        outcomes("spec/math_spec.rb::Math::%s")
        | {'spec/math_spec.rb::Math::with "é"::example 1': "passed"},
    ),
    "rspec-unloaded": Sample(
        "rspec", {"spec/gone_spec.rb": 'require "missing"'}, {"spec/gone_spec.rb": "unloaded"}
    ),
    "minitest": Sample(
        "ruby test/math_test.rb",
        {"test/math_test.rb": RUBY_TEST % ("minitest/autorun", "Minitest::Test", "skip")},
        outcomes("test/math_test.rb::MathTest::test_%s"),
    ),
    "test-unit": Sample(
        "ruby test/math_test.rb",
        {"test/math_test.rb": RUBY_TEST % ("test/unit", "Test::Unit::TestCase", "omit")},
        outcomes("test/math_test.rb::MathTest::test_%s"),
    ),
    "phpunit": Sample(
        "composer test",
        {
            "composer.json": '{"scripts": {"test": "phpunit tests"}}',
            "tests/MathTest.php": """<?php
namespace Shop;
class MathTest extends \\PHPUnit\\Framework\\TestCase {
    function test_adds() { $this->assertTrue(true); }
    function test_breaks() { $this->assertSame(1, 2, "one is not two"); }
    function test_later() { $this->markTestSkipped(); }
    function test_gone() { new Missing(); }
}
""",
        },
        outcomes("tests/MathTest.php::Shop::MathTest::test_%s")
        | {"tests/MathTest.php::Shop::MathTest::test_gone": "unloaded"},
    ),
    "prove": Sample(
        "prove -v --merge",
        {
            "t/a.t": 'use Test::More tests => 5; ok 1, "adds"; ok 0, "breaks" or diag "one is not'
            ' two"; ok 1; ok 1, "adds"; TODO: { local $TODO = "soon"; ok 0, "later" }',
            "t/b.t": "use Test::More; ok 1; subtest inner => sub { plan tests => 1; ok 1 };"
            " done_testing",
            "t/c.t": "use Missing;",
            "t/d.t": 'use Test::More skip_all => "not yet";',
        },
        outcomes("t/a.t::%s")
        | dict.fromkeys(["t/a.t::test 1", "t/a.t::adds 2", "t/b.t::test 1"], "passed")
        | {"t/b.t::inner": "passed", "t/c.t": "unloaded", "t/d.t": "skipped"},
    ),
    "bats": Sample(
        "bats test",
        {
            "test/math.bats": '@test "adds" { true; }\n'
            '@test "breaks" { echo one is not two; false; }\n@test "later" { skip; }\n'
        },
        outcomes("%s"),
    ),
    "exunit": Sample(
        "mix test --trace",
        {
            "mix.exs": "defmodule Sample.MixProject do\n  use Mix.Project\n"
            '  def project, do: [app: :sample, version: "0.1.0"]\nend\n',
            "test/test_helper.exs": "ExUnit.start()",
            "test/math_test.exs": """defmodule MathTest do
  use ExUnit.Case
  test "adds", do: IO.puts("noise")
  test "breaks", do: assert(1 == 2, "one is not two")
  @tag :skip
  test "later", do: :ok
end
""",
        },
        outcomes("test/math_test.exs::MathTest::%s"),
    ),
}
