"""Ruby: Bundler, with RSpec, Minitest or test-unit, started by themselves, by rake or by Rails."""

import re
import shlex
from collections.abc import Mapping, Sequence

from pydantic import TypeAdapter, ValidationError

from squad_fleet.languages.adapting import changed, with_test_files, without_words
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import (
    Formatter,
    Language,
    LanguageCommands,
    ProjectTask,
    SetupAction,
    ToolNeeds,
)
from squad_fleet.languages.project import Project
from squad_fleet.languages.reports import CaseResult, failure_outcome
from squad_fleet.languages.shell import ShellCall
from squad_fleet.languages.toolchains import (
    Toolchains,
    in_tool_cache,
    installation_of,
    pinned_version,
    version_in,
)

_MANIFEST = re.compile(r"Gemfile|Rakefile|[^/]+\.gemspec")
_MINITEST_FILE = re.compile(r"test/(?:.*/)?(?:test_[^/]*|[^/]*_test)\.rb")
_LOAD_ALL = (
    """ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].each { |f| require "./#{f}" }'"""
)
_TAKES_FILES = r"(?:bundle exec |(?:\./)?bin/)?(?:rspec|rails test)(?: --[\w-]+=\S+| --color)*"
_REPORT = TypeAdapter(list[CaseResult])


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for a gem or an application: with Bundler, then with the machine's gems."""
    source = min(filter(_MANIFEST.fullmatch, project.paths), default=None)
    if not source or not (runner := _runner(project)):
        return []
    plain = LanguageCommands(source, runner)
    if not project.has("Gemfile"):
        return [plain]
    database = "bundle exec rails db:test:prepare" if project.has("config/database.yml") else None
    return [LanguageCommands("Gemfile", f"bundle exec {runner}", "bundle install", database), plain]


def _runner(project: Project) -> str | None:
    specs = [path for path in project.paths if re.fullmatch(r"spec/.*_spec\.rb", path)]
    rakefile = project.text("Rakefile")
    if specs and "minitest" not in project.text(min(specs)) + project.text("spec/spec_helper.rb"):
        return "rspec"
    if not (specs or any(map(_MINITEST_FILE.fullmatch, project.paths))):
        return None
    if project.has("config/application.rb"):
        return "rails test"
    if named := re.search(
        r"TestTask\.\w+[( ]*(?:[:'\"](\w+))?|task[( ]+[:'\"](test|spec)\b", rakefile
    ):
        return f"rake {named[1] or named[2] or 'test'}"
    return None if specs else _LOAD_ALL


def task(call: ShellCall, _: Mapping[str, str], project: Project) -> ProjectTask | None:
    """Name the task that rake starts. A Rakefile is a program, so what it runs stays unknown."""
    if call.program not in ("rake", "rails"):
        return None
    names = [word for word in call.words[1:] if re.fullmatch(r"\w[\w:]*", word)]
    if len(names) > 1:
        return ProjectTask("", "\n".join(f"rake {name}" for name in names))
    is_default = names in ([], ["default"], ["ci"])
    return ProjectTask("test" if is_default else names[0])


def with_tools(commands: list[ProjectCommand], needs: ToolNeeds) -> list[ProjectCommand]:
    """Choose the pinned Ruby, and have RSpec go on after a failure."""
    home = _rubies(needs.project).instead(pinned_version(needs, "ruby", ".ruby-version"))
    going_on = (changed(c, "rspec", lambda r: without_words(r, "--fail-fast.*")) for c in commands)
    return [each.within([f"{home}/bin"] if home else []) for each in going_on]


def _rubies(project: Project) -> Toolchains:
    home = installation_of(project, "ruby")
    libraries = [version_in(folder.name) for folder in home.glob("lib/ruby/?.*")] if home else []
    return Toolchains(max(libraries, default=()), in_tool_cache(project, "Ruby"))


def narrow(command: ProjectCommand, tests: Sequence[NamedTests], _: Project) -> ProjectCommand:
    """Name the files to RSpec or Rails."""
    folder = "spec/" if "rspec" in command.text else "test/"
    is_theirs = all(command.relative(test.file).startswith(folder) for test in tests)
    return with_test_files(command, tests, _TAKES_FILES) if is_theirs else command


def parse_ruby_report(report: str) -> list[CaseResult] | None:
    """Read what our hook writes."""
    try:
        cases = _REPORT.validate_json(report)
    except ValidationError:
        return None
    return [
        c._replace(outcome=failure_outcome(c.detail)) if c.outcome == "failed" else c for c in cases
    ]


def _bundle_install(inputs: Mapping[str, str]) -> str:
    folder = shlex.quote(inputs.get("working-directory", "."))
    return f"cd {folder}\nbundle install" if inputs.get("bundler-cache") == "true" else ""


LANGUAGE = Language(
    suffixes={"ruby": [".rb"]},
    documented_suffixes=[".rb"],
    project_files=r"Gemfile|[^/]+\.gemspec",
    detect=detect,
    programs="ruby|bundle|rake|rspec|rails",
    launchers=r"bundle exec(?: appraisal(?: [\w.-]+)?(?= (?:rake|rspec)))?",
    publishes="gem push|rake release",
    ignored=r"gem (?:build|env|list|update --system)|bundle (?:env|list|outdated)|yard"
    r"|bundler?-audit|rake (?:build|install|rdoc|yard)",
    installs=r"gem install|bundle(?: (?:install|update|config|lock|check|-\S+)|$)"
    r"|appraisal install",
    formatters=[Formatter("rubocop", "-[aAP]|--parallel|--auto-?correct.*", "--fix-layout")],
    checks=r"(?:rake )?(?:rubocop|standard(?:rb)?)|brakeman|steep check|srb tc|erb_?lint|reek",
    builds=r"(?:rake|rails)(?: (?:db|assets):\S+| \w+=\S*| --\S+)+$",
    tests=r"rspec|cucumber|parallel_(?:rspec|test)|ruby(?: -\S+)* \S*(?:test|spec)\S*",
    setup_actions={
        "ruby/setup-ruby": SetupAction("ruby", ["ruby-version"], _bundle_install),
        "actions/setup-ruby": SetupAction("ruby", ["ruby-version"]),
    },
    task=task,
    with_tools=with_tools,
    availability=lambda _, pin, project: _rubies(project).rate(pin),
    test_files=r"(?:test_(?!helper)[^/]*|[^/]*_(?:test|spec))\.rb",
    test_suffix="rb",
    test_config=r"\.rspec",
    assertions=r"\bexpect ?[({]|\bis_expected\b|\brefute|\.(?:must|wont)_|\.should\b",
    interpreters="ruby",
    not_started=r"Could not find (?:gem )?'?\S+.* in (?:locally|any of|ruby)|Your Ruby version is",
    error_noise="First, try this link|If there aren't any reports|Unfortunately, an unexpected",
    narrow=narrow,
    hook='export RUBYOPT="-r$hooks/report.rb ${RUBYOPT-}"',
    report_parsers=[parse_ruby_report],
    variables=["RBENV_ROOT"],
    prefixes={"GEM_HOME": ".gems"},
    output_folders=[".bundle"],
)
