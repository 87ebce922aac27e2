"""Adds tasks to the squad's folder, archives them and clears them away."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from squad_fleet.core.errors import BadInput, Unfinished
from squad_fleet.core.escape import one_line
from squad_fleet.core.host import Host
from squad_fleet.core.locks import locked
from squad_fleet.core.text import shorten
from squad_fleet.git.checkout import Checkout
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.local.folder import (
    FOLDER,
    MANIFEST,
    SINGLE,
    BatchManifest,
    SquadFolder,
    repo_path,
)
from squad_fleet.pipeline.local.task import LocalTask, attach_images
from squad_fleet.pipeline.roles import PRODUCT_OWNER
from squad_fleet.pipeline.run import DONE

_MANIFEST_DEFAULTS = {"checkpoint": PRODUCT_OWNER.key}
_GO_ON_OR_RESET = "Go on with `squad run`, or discard it with `squad reset`."


@dataclass(frozen=True)
class TaskList:
    """The tasks that the folder holds: one handoff, or a batch with its manifest."""

    host: Host
    folder: SquadFolder

    @property
    def manifest(self) -> BatchManifest | None:
        """The batch's manifest as it is on disk, or None if there is no batch."""
        return BatchManifest.read(self.folder)

    @property
    def mixed_state(self) -> str | None:
        """The explanation if the folder holds both a single task and a batch, or else None."""
        if not (self.folder.has(SINGLE) and self.folder.has(MANIFEST)):
            return None
        task = shorten(Handoff(self.folder.read(SINGLE) or "").field("task"), 60)
        return (
            f'{FOLDER} is in a mixed state: it holds both a single task ({SINGLE}, "{task}") and '
            f"a batch ({MANIFEST})."
        )

    def names(self) -> list[str]:
        """List the handoffs in the manifest's order, but not finished ones that are gone."""
        if manifest := self.manifest:
            kept = (e for e in manifest.entries if e.status != DONE or self.folder.has(e.name))
            return list(dict.fromkeys(entry.name for entry in kept))
        return [SINGLE] if self.folder.has(SINGLE) else []

    def load(self, name: str) -> LocalTask:
        """Read the task with this handoff afresh from the folder."""
        return LocalTask.load(self.folder, name, self.host.clock.now())

    def require_tasks(self, directive: str) -> None:
        """Raise BadInput unless there is work to go on with. `directive` is what was typed."""
        names = self.names()
        if directive and all(self.load(name).is_finished for name in names):
            raise BadInput(
                f"{directive!r} is not a task. To take the tasks from the conversation that it "
                "ends, add --from-conversation FILE."
            )
        if not names:
            raise BadInput(
                'There is no work to go on with. Name a task in quotes, as in squad run "add a '
                'dark mode", or use --issue or --spec.'
            )

    def add(self, requests: Sequence[str], assets: dict[str, bytes], checkout: Checkout) -> bool:
        """Add the requests to the open batch, or archive what is there and start anew.

        Asking again for a task that is there goes on with it. Tells whether any was new.
        """
        tasks = self._present_tasks()
        ended = all(task.outcome for task in tasks)
        is_rerun = not ended or any(_is_current(task, checkout) for task in tasks)
        known = {_request_of(task.run.handoff) for task in tasks} if is_rerun else set()
        if not (new := [text for text in requests if one_line(text) not in known]):
            self.attach(assets)
            return False
        manifest = self.manifest
        is_open = len(new) < len(requests) or any(not t.is_finished for t in tasks)
        if not (manifest and is_open and not manifest.field("scope")):
            self.make_room()
            manifest, new = None, list(requests)
        handoffs = [self._handoff_for(text, assets) for text in new]
        if manifest is None and len(handoffs) == 1:
            LocalTask.begin(self.folder, SINGLE, handoffs[0])
        else:
            manifest = manifest or BatchManifest.new(self.host.clock.now(), _MANIFEST_DEFAULTS)
            self.append(manifest, handoffs)
        return True

    def attach(self, assets: dict[str, bytes]) -> None:
        """Attach images to every task that is still open."""
        for name in self.names() if assets else []:
            if not self.load(name).outcome:
                handoff = Handoff(self.folder.read(name) or "")
                attach_images(self.folder, handoff, assets)
                self.folder.write(name, str(handoff))

    def append(self, manifest: BatchManifest, handoffs: Sequence[Handoff]) -> None:
        """Write the handoffs under the next free numbers, and then the manifest."""
        numbers = count(1 + max((entry.number for entry in manifest.entries), default=0))
        for handoff in handoffs:
            task = handoff.field("task")
            number = next(n for n in numbers if self._is_free(f"handoff-{n}.md", task))
            LocalTask.begin(self.folder, f"handoff-{number}.md", handoff)
            manifest.add(number, task, "pending")
        manifest.write(self.folder)

    def make_room(self) -> None:
        """Archive what is there. Raises BadInput if work on it is under way."""
        tasks = self._present_tasks()
        waiting = [task for task in tasks if not task.outcome]
        if waiting and any(map(_has_begun, tasks)):
            title = shorten(waiting[0].run.title, 60)
            raise BadInput(f'"{title}" in {FOLDER} is not finished. {_GO_ON_OR_RESET}')
        if self.folder.has(MANIFEST):
            self.host.progress(f"Archived {self.folder.archive_batch(self.host.clock.now())}")
        elif tasks:
            self.host.progress(f"Archived {self.folder.archive_single(self.host.clock.now())}")

    def _present_tasks(self) -> list[LocalTask]:
        return [self.load(name) for name in self.names() if self.folder.has(name)]

    def _handoff_for(self, request: str, assets: dict[str, bytes]) -> Handoff:
        title = shorten(one_line(request.partition("\n")[0]), 500)
        handoff = Handoff.new(title, self.host.clock.now())
        handoff.write(PRODUCT_OWNER, "Request", request)
        attach_images(self.folder, handoff, assets)
        return handoff

    def _is_free(self, name: str, task: str) -> bool:
        """Tell whether the name is unused, or was left by a run killed before its manifest."""
        if not self.folder.has(name):
            return True
        left = self.load(name)
        return left.run.title == task and not _has_begun(left)


def _request_of(handoff: Handoff) -> str:
    return one_line(handoff.read(PRODUCT_OWNER, "Request") or handoff.field("task"))


def _is_current(task: LocalTask, checkout: Checkout) -> bool:
    """Tell whether asking again means this task: its base is HEAD, and its branch is there."""
    landed = task.record.landed
    is_gone = landed is not None and checkout.resolve(f"refs/heads/{landed.branch}") is None
    return task.run.progress.base == checkout.head and not is_gone


def _has_begun(task: LocalTask) -> bool:
    return bool(task.finished_roles) or task.run.handoff.status.endswith("clarify")


def reset(task_list: TaskList, yes: bool) -> list[str]:
    """Clear the folder after saying what goes, and return the files that were removed."""

    def refuse() -> None:
        raise Unfinished("A run is at work in this checkout. Let it end, or stop it, first.")

    with locked(task_list.folder.root, when_busy=refuse):
        if mixed := task_list.mixed_state:
            task_list.host.progress(mixed)
        return _remove_files(task_list, yes)


def settle_mixed_state(task_list: TaskList, offer_reset: bool) -> None:
    """Offer a reset if the folder holds both a single task and a batch, or else refuse it."""
    if not (mixed := task_list.mixed_state):
        return
    if not (offer_reset and task_list.host.interactive):
        raise BadInput(f"{mixed} Move away the one that you do not want, or run `squad reset`.")
    task_list.host.progress(f"{mixed} A reset makes way for the new work.")
    _remove_files(task_list, yes=False)


def _remove_files(task_list: TaskList, yes: bool) -> list[str]:
    host, files = task_list.host, [repo_path(name) for name in task_list.folder.names()]
    if not files:
        return []
    host.progress("These files go, with no backup. Branches stay.")
    for file in files:
        host.progress(f"  {file}")
    if not (yes or host.confirm("Remove them?")):
        raise Unfinished("Nothing was removed. To do it without the question: squad reset --yes")
    task_list.folder.remove()
    return files
