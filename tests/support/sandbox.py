def sh(sandbox, script, **options):
    """The output of a script that must succeed."""
    done = sandbox.run(["bash", "-ec", script], **options)
    assert done.ok, done.output
    return done.output.strip()


def changed(store, old, new):
    return {change.path: change.status for change in store.changes(old, new)}
