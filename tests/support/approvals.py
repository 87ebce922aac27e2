"""A maintainer's answer to an approval request."""

import re


def approve(clock, issue):
    """Answer the issue's latest request a minute later, with the command that it asks for."""
    said = "".join(post.body for post in [issue, *issue.comments])
    for command in re.findall(r"`(/squad approve [^`]+)`", said)[-1:]:
        clock.sleep(60)
        issue.comment(command)
