import pytest

from squad_fleet.core.files import Folder
from squad_fleet.languages.project import Project
from squad_fleet.verification.project.purpose import Statement
from tests.support.repos import write

MAKEFILE = """\
GO ?= go
RUN := $(GO) test \\
    -race
.PHONY: ci verify style
ci: style verify ## everything
include tools.mk
verify: generated.go
ifdef SLOW
\t@sleep 1
endif
\t-@$(RUN) $$PACKAGES
generated.go: ; ${GO} generate
install:
\t$(GO) mod download
ship:
\t$(call push,origin)
again:
\t$(MAKE) -C lib
loop: loop
\t$(MAKE) loop $(LOOP)
LOOP = $(LOOP) $(LOOP) $(LOOP)
"""
FILES = {
    "Makefile": MAKEFILE,
    "tools.mk": "define push\n\tgit push $(1)\nendef\nstyle check:\n\tshellcheck *.sh\n",
    "lib/Makefile": ".DEFAULT_GOAL := b\na:\n\tcc a.c\nb:\n\t$(MAKE) c\nc:\n\tgo test\n"
    "install: a\n\tcp a /usr/bin\ncheck: a\n\t./a\n",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "purpose"),
    [
        ("make -j 4", "test"),
        ("make -j$(nproc) verify", "test"),
        ("make verify RUN=true", "build"),
        ("make generated.go verify", "test"),
        ("make install", "setup"),
        ("make -C lib install", "build"),
        ("make -C generated install", "build"),
        ("make check", "check"),
        ("make --directory=lib check", "test"),
        ("make -Cgenerated check", "test"),
        ("make -f tools.mk", "check"),
        ("make ship", "publish"),
        ("make again", "test"),
        ("make loop", "build"),
        ("make -C ../elsewhere", "build"),
    ],
)
def test_a_target_is_judged_by_what_it_runs(tmp_path, text, purpose, line_end):
    write(tmp_path, {name: body.replace("\n", line_end) for name, body in FILES.items()})
    assert Statement(text, {}, Project(Folder(tmp_path), tmp_path, {})).purpose() == purpose
