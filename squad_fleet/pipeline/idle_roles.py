"""Tells when a role would have nothing to do, so that nobody pays for its context."""

from squad_fleet.git.protected import is_protected
from squad_fleet.pipeline.roles import DOC_WRITER, TESTER, Role, is_documentation
from squad_fleet.pipeline.working_change import WorkingChange
from squad_fleet.verification.change import is_test


def is_idle(role: Role, change: WorkingChange) -> bool:
    """Tell whether the work as it stands leaves nothing for this role."""
    if role == TESTER:
        return _has_nothing_to_test(change)
    return role == DOC_WRITER and _has_nothing_to_document(change)


def _has_nothing_to_test(change: WorkingChange) -> bool:
    """Tell whether only docs have changed, or no test could be run."""
    if not (paths := change.paths):
        return False  # the task may be to add tests
    if all(map(is_documentation, paths)):
        return True
    change.prepare()
    return not change.verifier.has_tests and not any(map(is_test, paths))


def _has_nothing_to_document(change: WorkingChange) -> bool:
    """Tell whether only tests and docs have changed, or the repository has no docs."""
    if all(is_test(path) or is_documentation(path) for path in change.paths):
        return True
    paths = change.workspace.store.files(change.run.progress.tree).paths()
    return not any(is_documentation(path) and not is_protected(path) for path in paths)
