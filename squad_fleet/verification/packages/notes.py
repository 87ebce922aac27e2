"""What a change's files cannot tell about its packages, and so is stored with its run."""

from pydantic import BaseModel


class PackageNotes(BaseModel):
    """The stored state of one change's packages."""

    requests: list[tuple[str, str | None]] = []
    """What was asked for and is not among the change's declarations, each with its folder."""
    made: dict[str, str] = {}
    """The files that a manager wrote, as `<blob id> <path>`. Only these may go back to one.

    A lock file's value is the digest of the declarations that it agrees with.
    """
