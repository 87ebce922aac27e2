"""Turns the stories of a spec into a batch of local tasks."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from squad_fleet.core.text import bullets, head_and_tail, slug
from squad_fleet.git.checkout import Checkout
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.local.folder import BatchManifest
from squad_fleet.pipeline.local.spec import SpecDocument, Story, story_id
from squad_fleet.pipeline.local.task_list import TaskList
from squad_fleet.pipeline.roles import ARCHITECT, PRODUCT_OWNER
from squad_fleet.pipeline.run import DONE, status_after

_MAX_BACKGROUND = 20_000
_DIGEST = "spec-digest"


@dataclass(frozen=True)
class SpecBatch:
    """Keeps a handoff for each story that is still to be built."""

    task_list: TaskList
    checkout: Checkout
    spec: SpecDocument
    path: str

    @property
    def scope(self) -> str:
        """The name of the spec's folder, which also names the branch and scopes the commits."""
        return PurePosixPath(self.path).parent.name or "spec"

    def ensure(self) -> dict[str, list[str]]:
        """Write the missing handoffs, and return all in order, each with those that it needs."""
        done = self._committed_stories() | {s.id for s in self.spec.stories.values() if s.is_done}
        manifest = self._manifest()
        known = self._handoffs_by_story()
        marked_done = {story_id(entry.task) for entry in manifest.entries if entry.status == DONE}
        done |= marked_done - known.keys()  # their handoffs have been cleared away
        missing = [s for s in self.spec.stories.values() if s.id not in {*done, *known}]
        if missing:
            self.task_list.append(manifest, [self._handoff_for(story) for story in missing])
        names = {
            story: name
            for story, name in self._handoffs_by_story().items()
            if story in self.spec.stories
            and (story not in done or self.task_list.load(name).is_finished)
        }
        for story, name in names.items():
            self._refresh(name, self.spec.stories[story])
        return {
            names[story.id]: [names[needed] for needed in story.needs if needed in names]
            for story in self.spec.stories.values()
            if story.id in names
        }

    def _manifest(self) -> BatchManifest:
        manifest = self.task_list.manifest
        if manifest and slug(manifest.field("scope")) == slug(self.scope):
            return manifest
        self.task_list.make_room()
        fields = {"source-spec": self.path, "scope": self.scope}
        return BatchManifest.new(self.task_list.host.clock.now(), fields)

    def _handoffs_by_story(self) -> dict[str, str]:
        if (manifest := self.task_list.manifest) is None:
            return {}
        entries = (entry for entry in manifest.entries if self.task_list.folder.has(entry.name))
        return {story: entry.name for entry in entries if (story := story_id(entry.task))}

    def _committed_stories(self) -> set[str | None]:
        """Find the stories whose commits, ours or ContextKit's, are in HEAD and not reverted."""
        scope, found = f"({slug(self.scope)}): S", set[str | None]()
        options = ("--reverse", "--format=%s", "--fixed-strings", f"--grep={scope}")
        subjects = self.checkout.git.text("log", "--no-show-signature", *options, "HEAD", "--")
        pattern = rf'^((?:Revert "|Reapply ")*)\w+{re.escape(scope)}(\d+) '
        for undoing, number in re.findall(pattern, subjects, re.MULTILINE):
            (found.discard if undoing.count("Revert") % 2 else found.add)(f"S{int(number)}")
        return found

    def _handoff_for(self, story: Story) -> Handoff:
        handoff = Handoff.new(f"{story.id} — {story.title}", self.task_list.host.clock.now())
        handoff.set_field("attempts", "0")
        handoff.set_field("spec", self.path)
        self._fill(handoff, story)
        return handoff

    def _fill(self, handoff: Handoff, story: Story) -> None:
        """Copy the story into the handoff. If it has no criteria, the Product Owner writes them."""
        for title, text in self._parts(story).items():
            handoff.write(PRODUCT_OWNER, title, text)
        handoff.set_field(_DIGEST, self._digest(story))
        if story.criteria:
            handoff.set_field("status", DONE, PRODUCT_OWNER)
            handoff.status = status_after(PRODUCT_OWNER)

    def _refresh(self, name: str, story: Story) -> None:
        """Update the handoff of a story that was changed in the spec and is not planned yet."""
        run = self.task_list.load(name).run
        is_stale = run.handoff.field(_DIGEST) not in {"", self._digest(story)}
        if is_stale and not (run.has_finished(ARCHITECT) or run.is_over):
            self._fill(run.handoff, story)
            self.task_list.folder.write(name, str(run.handoff))

    def _parts(self, story: Story) -> dict[str, str]:
        background = head_and_tail(self.spec.background, _MAX_BACKGROUND)
        return {
            "User Story" if story.criteria else "Request": story.description or story.title,
            "Acceptance Criteria": bullets(story.criteria, "- [ ]"),
            "Open Questions": bullets(story.open_questions),
            "Spec Reference": f"{story.id} of {self.path}. Build only this story.\n\n{background}",
        }

    def _digest(self, story: Story) -> str:
        own = [story.title, story.description, *story.criteria, *story.open_questions]
        return hashlib.sha256("\n".join(own).encode()).hexdigest()[:12]
