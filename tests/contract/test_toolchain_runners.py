"""CMake, Perl and Ruby, in the sandbox."""

import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from squad_fleet.verification.evidence import Claim
from squad_fleet.verification.settings import CheckSettings
from squad_fleet.verification.verifier import Verifier
from tests.contract.toolchains import with_toolchains
from tests.support.repos import make_repo, write
from tests.support.runner_samples import assert_read_rightly
from tests.support.toolchain_samples import TOOLCHAIN_SAMPLES
from tests.support.tools import program

pytestmark = pytest.mark.contract

PROGRAMS = {"ctest": "cmake", "prove": "perl", "minitest": "ruby", "test-unit": "ruby"}
CMAKE = """cmake_minimum_required(VERSION 3.24)
project(sample C)
include(FetchContent)
FetchContent_Declare(three URL http://127.0.0.1:%d/three.tar)
FetchContent_MakeAvailable(three)
include_directories(${three_SOURCE_DIR})
enable_testing()
add_subdirectory(tests)
"""
C_TEST = '#include "three.h"\n#include "../add.h"\nint main(void) { return ADD(1, 2) != THREE; }\n'
OLD_TEST = "add_test(old true)\n"


@pytest.fixture
def prepared(squad, open_workspace):
    def verifier_for(files, needed, **settings):
        program(needed)
        workspace = open_workspace(make_repo(squad.cwd, files), env=with_toolchains(squad.env))
        verifier = Verifier(workspace, CheckSettings(**settings), workspace.checkout.head)
        verifier.prepare(blind=True)
        return verifier, workspace

    return verifier_for


@pytest.fixture
def port_of_a_library(tmp_path):
    write(tmp_path / "served", {"three/three.h": "#define THREE 3\n"})
    shutil.make_archive(tmp_path / "served/three", "tar", tmp_path / "served/three")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize("runner", PROGRAMS)
def test_every_outcome_is_read_from_a_real_run(prepared, runner):
    sample = TOOLCHAIN_SAMPLES[runner]
    verifier, workspace = prepared(sample.files, PROGRAMS[runner], test=sample.command)
    assert_read_rightly(verifier.test(workspace.checkout.head), sample)


def test_cmake_downloads_at_set_up_and_compiles_each_tree_offline(prepared, port_of_a_library):
    base = {"CMakeLists.txt": CMAKE % port_of_a_library, "tests/CMakeLists.txt": OLD_TEST}
    verifier, workspace = prepared(base | {"add.h": "#define ADD(a, b) a * b\n"}, "cmake")
    fix = {"add.h": "#define ADD(a, b) a + b\n", "tests/test_add.c": C_TEST}
    fix["tests/CMakeLists.txt"] = f"{OLD_TEST}add_executable(add test_add.c)\nadd_test(adds add)\n"
    tree = workspace.store.with_files(workspace.checkout.head, fix)
    evidence = verifier.verify(tree, [Claim(criterion="It adds", tests=["adds"])])
    assert (evidence.problems, evidence.without) == ([], {"adds": "fails"})
