"""Clears the squad's folder, after saying what goes."""

from squad_fleet.core.errors import BadInput, Unfinished
from squad_fleet.core.locks import locked
from squad_fleet.pipeline.local.folder import repo_path
from squad_fleet.pipeline.local.task_list import TaskList


def reset(docket: TaskList, yes: bool) -> list[str]:
    """Gives the files that were removed."""

    def refuse() -> None:
        raise Unfinished("A run is at work in this checkout. Let it end, or stop it, first.")

    with locked(docket.folder.root, when_busy=refuse):
        if mixed := docket.mixed_state:
            docket.host.progress(mixed)
        return _remove(docket, yes)


def settle_mixed_state(docket: TaskList, offer_reset: bool) -> None:
    if not (mixed := docket.mixed_state):
        return
    if not (offer_reset and docket.host.interactive):
        raise BadInput(f"{mixed} Move away the one that you do not want, or run `squad reset`.")
    docket.host.progress(f"{mixed} A reset makes way for the new work.")
    _remove(docket, yes=False)


def _remove(docket: TaskList, yes: bool) -> list[str]:
    host, files = docket.host, [repo_path(name) for name in docket.folder.names()]
    if not files:
        return []
    host.progress("These files go, with no backup. Branches stay.")
    for file in files:
        host.progress(f"  {file}")
    if not (yes or host.confirm("Remove them?")):
        raise Unfinished("Nothing was removed. To do it without the question: squad reset --yes")
    docket.folder.remove()
    return files
