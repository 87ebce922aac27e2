"""JUnit XML, from pytest or from any runner that writes it."""

from xml.etree import ElementTree

from squad_fleet.languages.case import CaseOutcome, CaseResult, failure_outcome


def parse_junit(report: str) -> list[CaseResult] | None:
    if "<!ENTITY" in report:
        return None
    try:
        root = ElementTree.fromstring(report.strip().removeprefix("\ufeff"))
    except (ElementTree.ParseError, ValueError):
        return None
    return list(map(_case, root.iter("testcase"))) if root.tag.startswith("testsuite") else None


def _case(test: ElementTree.Element) -> CaseResult:
    file, group, title = (test.get(key, "") for key in ("file", "classname", "name"))
    module = file.removesuffix(".py").replace("/", ".")
    if file and f"{group}.".startswith(f"{module}."):
        name = (*group.removeprefix(module).split("."), title)
    else:
        name = () if file and title == module else (*group.split("."), title)
    return CaseResult(file, tuple(filter(None, name)), *_outcome(test))


def _outcome(test: ElementTree.Element) -> tuple[CaseOutcome, str]:
    for problem in [*test.findall("failure"), *test.findall("error")]:
        message = problem.get("message", "")
        outcome = "unloaded" if message == "collection failure" else failure_outcome(message)
        return outcome, problem.text or message
    return "passed" if test.find("skipped") is None else "skipped", ""
