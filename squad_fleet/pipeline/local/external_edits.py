"""Takes up what a person or ContextKit has done to a task since our last run."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from squad_fleet.core.markdown import words
from squad_fleet.git.checkout import Checkout
from squad_fleet.git.command import join_nul
from squad_fleet.git.store import ObjectStore
from squad_fleet.pipeline.local.task import LocalTask
from squad_fleet.pipeline.roles import (
    ARCHITECT,
    DEVELOPER,
    DOC_WRITER,
    PO_CLARIFY,
    PRODUCT_OWNER,
    REVIEWER,
    TESTER,
)
from squad_fleet.pipeline.run import DONE, NEEDS_WORK
from squad_fleet.sandbox.worktree import HANDOFFS, is_cache

_PARTS_THAT_NAME_FILES = [
    (DEVELOPER, "Changes Made"),
    (TESTER, "Tests Written"),
    (DOC_WRITER, "Files Documented"),
    (DOC_WRITER, "Doc Notes"),
]
_QUESTIONS = "Questions for PO"
_INLINE_ANSWER = re.compile(r"→|->|\bA(?:nswer|\d)? *:")


class UncommittedChanges:
    """The user's uncommitted changes. Their files, index and objects are only read."""

    def __init__(self, checkout: Checkout, store: ObjectStore) -> None:
        self._checkout, self._store = store.lend_to(checkout), store
        self.head = checkout.require_head()

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """A value for each changed or new file, which changes when the file does."""
        options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
        paths = (line[3:] for line in self._checkout.git.fields("status", *options))
        return {
            path: _fingerprint(self._checkout.root / path)
            for path in paths
            if not (HANDOFFS.match(path) or is_cache(path) or path.endswith("/"))
        }

    def named_in(self, text: str, also: Iterable[str]) -> list[str]:
        """List those of these files, and of `also`, that the text names by path or by folder."""
        text = text.replace(f"{self._checkout.root}/", "")

        def is_named(path: str) -> bool:
            folders = (f"{folder}/" for folder in Path(path).parents[:-1])
            names = "|".join(map(re.escape, [path, *folders]))
            return bool(re.search(rf"(?<![\w./-])(?:\./)?(?:{names})(?![\w/-]|\.\w)", text))

        return sorted(filter(is_named, {*self.fingerprints, *also}))

    def tree_with(self, rev: str, paths: Iterable[str]) -> str:
        """Return the tree of `rev`, with these files as `git add` would take them."""
        if not (wanted := join_nul(paths)):
            return self._store.tree(rev)
        with TemporaryDirectory(dir=self._store.git.cwd) as folder:
            git = self._checkout.git.with_config({"core.splitIndex": "false"}).with_env(
                GIT_INDEX_FILE=Path(folder, "index"),
                GIT_OBJECT_DIRECTORY=self._store.git.cwd / "objects",
            )
            git.run("read-tree", self._store.tree(rev))
            git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=wanted)
            return git.text("write-tree")


def take_code(task: LocalTask, uncommitted: UncommittedChanges, store: ObjectStore) -> list[str]:
    """Take in the code that ContextKit's roles left in the checkout, and return its paths.

    Only the files that their sections of the handoff name are taken.
    """
    record, progress, head, taken = task.record, task.run.progress, uncommitted.head, []
    since = progress.base if store.is_ancestor(progress.base, head) else head
    committed = [each.path for each in store.changes(since, head, renames=False)]
    if task.was_worked_on_elsewhere:
        text = "\n".join(task.run.handoff.read(*part) for part in _PARTS_THAT_NAME_FILES)
        named = uncommitted.named_in(text, also=committed)
        # A file that the user had changed before then holds their own work.
        taken = [path for path in named if uncommitted.fingerprints.get(path) not in record.stamps]
        tree = uncommitted.tree_with(progress.tree, taken)
        store.refuse_secrets(progress.tree, tree)
        progress.tree = tree
    record.stamps = list(uncommitted.fingerprints.values())
    record.taken = sorted({*record.taken, *taken} & {*uncommitted.fingerprints, *committed})
    return taken


def take_edits(task: LocalTask) -> None:
    """Act on edits to the handoff, and leave it in a state that the pipeline knows."""
    run, handoff, last_seen = task.run, task.run.handoff, task.last_seen
    if handoff.excerpt([PRODUCT_OWNER]) != last_seen.excerpt([PRODUCT_OWNER]):
        run.progress.evidence = None
    if last_seen.status in {DONE, NEEDS_WORK} and not run.is_over:
        run.reset_retries()
    if handoff.status != last_seen.status and task.turn in {ARCHITECT, TESTER, DOC_WRITER}:
        run.progress.path = "full"  # somebody has given that role the turn
    if _failed_a_review_elsewhere(task):
        run.send_back(handoff.read(REVIEWER, "Issues Found") or handoff.read(REVIEWER, "Verdict"))
    elif handoff.status == PO_CLARIFY:
        _take_answers(task)
    elif task.turn and handoff.status in {task.turn.key, "pending"}:
        run.return_to(task.turn)


def _failed_a_review_elsewhere(task: LocalTask) -> bool:
    """Detect a failed review by ContextKit, which leaves the status at `review`."""
    handoff = task.run.handoff
    review = ("Verdict", "Issues Found")
    is_new = any(handoff.read(REVIEWER, t) != task.last_seen.read(REVIEWER, t) for t in review)
    verdict = re.search("needs work|pass", words(handoff.read(REVIEWER, "Verdict")))
    failed = verdict is not None and verdict[0] == "needs work"
    return handoff.status == REVIEWER.key and is_new and failed


def _take_answers(task: LocalTask) -> None:
    """Move answers written among the questions to where the next spec will not replace them."""
    handoff, progress = task.run.handoff, task.run.progress
    if not (asked := handoff.read(PRODUCT_OWNER, _QUESTIONS)):
        return
    if progress.spec_when_asked:
        is_answered = asked != task.last_seen.read(PRODUCT_OWNER, _QUESTIONS)
    else:
        is_answered = bool(_INLINE_ANSWER.search(asked))
        replied = is_answered or handoff.read(PRODUCT_OWNER, "User Clarifications")
        if not (replied or handoff.unanswered(PRODUCT_OWNER)):
            progress.spec_when_asked = handoff.excerpt([PRODUCT_OWNER])
    if is_answered:
        handoff.clarify(asked)


def _fingerprint(file: Path) -> str:
    status = file.lstat() if os.path.lexists(file) else None
    facts = ascii([file, status and (status.st_mtime_ns, status.st_size)])
    return hashlib.sha256(facts.encode()).hexdigest()[:16]
