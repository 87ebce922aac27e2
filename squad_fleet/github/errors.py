"""What can go wrong at GitHub, named for what the caller can do about it."""

from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from squad_fleet.core.errors import BadInput, SquadError, Unfinished
from squad_fleet.core.host import Clock
from squad_fleet.core.retry import TransientError, retrying

T = TypeVar("T")


class GitHubError(SquadError):
    """Anything that GitHub did not do."""


class BadCredentials(GitHubError, BadInput):
    """There is no token, or GitHub does not accept it."""


class NotFound(GitHubError, BadInput):
    """It does not exist, or the token may not see it; GitHub does not say which."""


class Gone(NotFound):
    """It was deleted, or the repository has its issues turned off."""


class Forbidden(GitHubError):
    """The token lacks a permission. Trying again cannot help."""


class Unsupported(Forbidden):
    """This server, or a proxy before it, lacks the endpoint."""


class PullRequestsForbidden(Forbidden):
    """The repository or its organisation does not let Actions open pull requests."""


class Rejected(GitHubError):
    """GitHub understood the request and found it invalid, or against a rule."""


class Unavailable(GitHubError):
    """No usable answer, even after several attempts."""


class Malformed(GitHubError):
    """The answer is not what GitHub's API would send."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"GitHub's answer {cause}. Check GITHUB_API_URL and any proxy in between.")


class RateLimited(GitHubError, Unfinished):
    """A rate limit lasts until `until`, which is too long to wait for."""

    def __init__(self, cause: str, until: datetime) -> None:
        super().__init__(f"{cause}. Run the command again after {until:%H:%M} UTC.")
        self.until = until


class OutcomeUnknown(GitHubError, TransientError):
    """The request may or may not have been carried out. Look before sending it again."""


def retry_while_unknown(attempt: Callable[[], T], clock: Clock, pause: float = 1.0) -> T:
    """Repeat `attempt` while it raises OutcomeUnknown, and raise Unavailable if that lasts."""
    try:
        return retrying(attempt, clock, pause=pause)
    except OutcomeUnknown as error:
        raise Unavailable(str(error)) from error
