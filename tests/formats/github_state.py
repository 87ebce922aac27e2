"""The fake GitHub's repositories as plain data. Ids are kept, since checkpoints name them."""

from squad_fleet.testing.github.state.pulls import FakePull, FakeReviewThread
from tests.support.repos import git, write

_NODE = ["id", "created_at", "updated_at"]
_POST = [*_NODE, "author", "body"]
_COMMENT = [*_POST, "editor", "last_edited_at"]
_ISSUE = [*_COMMENT, "title", "labels", "state", "state_reason", "closed_at"]


def save(fake_github):
    """Return every repository's issues, branches and state refs."""
    return {repo.name: _repository(repo) for repo in fake_github.state.names.values()}


def restore(fake_github, saved):
    """Create the saved repositories again, without any event, and return them."""
    for _ in range(10_000):  # new ids must lie beyond those of the sample
        fake_github.state.next_id()
    repos = [_restore_repository(fake_github, name, each) for name, each in saved.items()]
    fake_github.take_deliveries()
    return repos


def posts(saved):
    """Yield the body of every issue, pull request and comment."""
    for issue in (issue for repo in saved.values() for issue in repo["issues"]):
        replies = (post for thread in issue.get("threads", []) for post in thread["comments"])
        yield from (post["body"] or "" for post in [issue, *issue["comments"], *replies])


def _fields(node, names):
    return {name: getattr(node, name) for name in names}


def _repository(repo):
    return _fields(repo, _NODE) | {
        "refs": {
            ref: {path: repo.git.read(ref, path) for path in repo.git.paths(ref)}
            for ref in repo.git.refs("refs/squad/")
        },
        "issues": [_issue(issue) for issue in repo.numbered],
        "branches": repo.git.attempt("fast-export", "--branches"),
    }


def _issue(issue):
    saved = _fields(issue, _ISSUE) | {
        "comments": [_fields(comment, _COMMENT) for comment in issue.comments],
        "labelling": [
            _fields(event, [*_NODE, "kind", "actor"]) | {"label": event.details["label"].name}
            for event in issue.events
            if "label" in event.details
        ],
    }
    if isinstance(issue, FakePull):
        saved["head"] = issue.head
        saved["reviews"] = [_fields(review, [*_POST, "state"]) for review in issue.reviews]
        saved["threads"] = [_thread(thread) for thread in issue.threads]
    return saved


def _thread(thread):
    comments = [_fields(each, _POST) | {"review": each.review.id} for each in thread.comments]
    return _fields(thread, [*_NODE, "path", "line"]) | {"comments": comments}


def _restore_repository(fake_github, name, saved):
    repo = _restore_fields(fake_github, fake_github.create_repo(name, {}), saved, _NODE)
    repo.git.run("fast-import", stdin=saved["branches"].encode())
    for number, (ref, files) in enumerate(saved["refs"].items()):
        folder = repo.git.path.with_suffix(f".{number}")
        write(folder, files)
        inside = ["--git-dir", repo.git.path, "--work-tree", folder]
        git(folder, *inside, "read-tree", "--empty")
        git(folder, *inside, "add", "--all")
        tree = git(folder, *inside, "write-tree")
        repo.git.set_ref(ref, git(folder, *inside, "commit-tree", tree, "-m", "Restore"))
    for issue in saved["issues"]:
        _restore_issue(fake_github, repo, issue)
    return repo


def _restore_issue(fake_github, repo, saved):
    if "head" in saved:
        issue = repo.open_pull(saved["head"], draft=True, by=saved["author"])
        _restore_reviews(fake_github, issue, saved)
    else:
        issue = repo.open_issue(saved["title"], by=saved["author"])
    for comment in saved["comments"]:
        _restore_fields(fake_github, issue.comment("", by=comment["author"]), comment, _COMMENT)
    for event in saved["labelling"]:
        issue.record(event["kind"], event["actor"], label=repo.ensure_label(event["label"]))
        _restore_fields(fake_github, issue.events[-1], event, _NODE)
    _restore_fields(fake_github, issue, saved, _ISSUE)


def _restore_reviews(fake_github, pull, saved):
    for review in saved["reviews"]:
        _restore_fields(
            fake_github, pull.review(review["state"], by=review["author"]), review, _POST
        )
    for each in saved["threads"]:
        thread = _restore_fields(
            fake_github,
            fake_github.state.add(FakeReviewThread(pull, each["path"], each["line"])),
            each,
            _NODE,
        )
        pull.threads.append(thread)
        for comment in each["comments"]:
            _restore_fields(
                fake_github,
                thread.add("", fake_github.state.nodes[comment["review"]]),
                comment,
                _POST,
            )


def _restore_fields(fake_github, node, saved, names):
    del fake_github.state.nodes[node.id]
    vars(node).update({name: saved[name] for name in names})
    fake_github.state.nodes[node.id] = node
    return node
