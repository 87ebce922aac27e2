"""The user's own refs and unpushed work. Branches and state go there when there is no remote."""

from collections.abc import Sequence
from dataclasses import dataclass

from squad_fleet.core.errors import BadInput
from squad_fleet.git.checkout import Checkout
from squad_fleet.git.command import checked_output
from squad_fleet.git.refs import NotFastForward, full_ref_name
from squad_fleet.git.store import ObjectStore


class BranchInUse(BadInput):
    """Moving a branch that is checked out would change the user's work."""


@dataclass(frozen=True)
class LocalRefs:
    """The `Refs` of the user's checkout. A branch that is checked out is never changed."""

    store: ObjectStore
    checkout: Checkout

    def fetch(self, ref: str, *, tip_only: bool = False) -> str | None:
        """Look the ref up. The store already sees the checkout's objects."""
        name = full_ref_name(ref)
        return self.list(name).get(name)

    def list(self, prefix: str) -> dict[str, str]:
        """List the checkout's refs below `prefix`."""
        folder = prefix.rpartition("/")[0] or "refs"
        lines = self.checkout.git.text(
            "for-each-ref", "--format=%(refname) %(objectname)", "--", folder
        )
        rows = (line.split(" ") for line in lines.split("\n") if line)
        return {name: commit for name, commit in rows if name.startswith(prefix)}

    def push(self, commit: str, ref: str, *, onto: str | None = None) -> None:
        """Copy the commit's objects into the checkout, then move the ref if nobody else has."""
        name, commit, old = full_ref_name(ref), self.store.commit_id(commit), self.fetch(ref)
        if old == commit:
            return
        self._refuse_if_checked_out(name)
        moved = NotFastForward(f"{ref} has commits that this run did not make. Run again.")
        follows = old == onto if onto else not old or self.store.is_ancestor(old, commit)
        if not follows:
            raise moved
        self._copy_objects(commit, known=[rev for rev in (old, self.checkout.head) if rev])
        waiting = self.checkout.git.with_config({"core.filesRefLockTimeout": "5000"})
        result = waiting.attempt("update-ref", "--no-deref", name, commit, old or "")
        if result.returncode and self.fetch(ref) != old:
            raise moved
        checked_output(result)

    def delete(self, ref: str) -> None:
        """Delete the ref from the checkout."""
        self._refuse_if_checked_out(full_ref_name(ref))
        self.checkout.git.run("update-ref", "--no-deref", "-d", full_ref_name(ref))

    def _refuse_if_checked_out(self, name: str) -> None:
        if name.startswith("refs/heads/") and name in self.checkout.checked_out():
            raise BranchInUse(
                f"The branch {name.removeprefix('refs/heads/')} is checked out, so it was left "
                "alone. Switch to another branch and run again."
            )

    def _copy_objects(self, commit: str, known: Sequence[str]) -> None:
        revs = "".join([f"{commit}\n", *(f"^{rev}\n" for rev in known)]).encode()
        pack = self.store.git.run("pack-objects", "--revs", "--local", "--stdout", stdin=revs)
        self.checkout.git.run("unpack-objects", "-q", stdin=pack)


def working_tree(checkout: Checkout, store: ObjectStore) -> str:
    """Build a tree of the tracked files as they are on disk.

    Untracked files may be private, and are left out. So are changes to files with a git filter,
    which is a program and may be what encrypts them.
    """
    head = checkout.require_head()
    options = ("--binary", "--full-index", "--ignore-submodules")
    unfiltered = (":(attr:!filter)", ":(attr:-filter)")
    return store.apply(head, checkout.git.run("diff-index", *options, head, "--", *unfiltered))


def last_pushed(checkout: Checkout, store: ObjectStore) -> str:
    """Find the newest ancestor that a remote has, or else where the branch left the trunk."""
    head = checkout.require_head()
    trunks = [n for n in ("main", "master") if n != checkout.branch and checkout.resolve(n)]
    has_remote = checkout.git.text("for-each-ref", "--count=1", "refs/remotes")
    others = ["--remotes"] if has_remote else trunks
    commits = checkout.git.text("rev-list", "--boundary", head, "--not", *others, "--").split()
    if not commits:
        return head
    shared = [commit[1:] for commit in commits if commit.startswith("-")]
    return checkout.git.text("merge-base", head, *shared) if shared else store.empty_tree
