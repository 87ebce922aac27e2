"""Helpers for tests of work copies and the sandbox."""


def sh(sandbox, script, **options):
    """Run a script that must succeed, and return its output."""
    done = sandbox.run(["bash", "-ec", script], **options)
    assert done.ok, done.output
    return done.output.strip()


def changed(store, old, new):
    """Return the status of each path that differs between two trees."""
    return {change.path: change.status for change in store.changes(old, new)}
