"""Helpers for the rounds that follow a draft pull request."""

from squad_fleet.testing.model.steps import bash

SOLO = 'test = ""\nsetup = ""\npipeline = "solo"\n'
"""The config for the quickest run to a draft: the Developer alone, and no tests."""


def replies(*texts):
    """Return the Developer's replies, one for each request in turn."""
    return [{"request": number, "text": text} for number, text in enumerate(texts, 1)]


def only_answers(roles, *texts, step=None):
    """Script a Developer who answers the requests and changes nothing."""
    roles.developer(step or bash("true"), nothing_to_change=True, replies=replies(*texts))


def commit_subjects(shop, pull):
    """List the subjects of a pull request's commits, oldest first."""
    return shop.git.run("log", "--reverse", "--format=%s", f"main..{pull.head}").splitlines()


def our_comments(item):
    """List the bodies of the comments that carry our marker."""
    return [each.body for each in item.comments if each.body.startswith("<!-- squad:")]


def during_turn(action):
    """Return a script step during which `action` happens, as if in the middle of a turn."""

    def step(request):
        action()
        return bash("true")

    return step
