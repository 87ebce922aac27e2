"""What the user has in their checkout and has not pushed."""

from squad_fleet.git.checkout import Checkout
from squad_fleet.git.store import ObjectStore


def working_tree(checkout: Checkout, store: ObjectStore) -> str:
    """The tracked files as they are on disk. Untracked ones may be private, and are left out.

    So are changes to files with a git filter, which is a program and may be what encrypts them.
    """
    head = checkout.require_head()
    options = ("--binary", "--full-index", "--ignore-submodules")
    unfiltered = (":(attr:!filter)", ":(attr:-filter)")
    return store.apply(head, checkout.git.run("diff-index", *options, head, "--", *unfiltered))


def last_pushed(checkout: Checkout, store: ObjectStore) -> str:
    """The newest ancestor that a remote has; without one, where the branch left the trunk."""
    head = checkout.require_head()
    trunks = [n for n in ("main", "master") if n != checkout.branch and checkout.resolve(n)]
    has_remote = checkout.git.text("for-each-ref", "--count=1", "refs/remotes")
    others = ["--remotes"] if has_remote else trunks
    commits = checkout.git.text("rev-list", "--boundary", head, "--not", *others, "--").split()
    if not commits:
        return head
    shared = [commit[1:] for commit in commits if commit.startswith("-")]
    return checkout.git.text("merge-base", head, *shared) if shared else store.empty_tree
