"""Our part of a pull request's description, which lies between two hidden markers."""

from hashlib import sha256

from squad_fleet.github.markers import Marker
from squad_fleet.pipeline.description.body import closing_line
from squad_fleet.pipeline.description.edits import with_edits

PULL_MARKER = "pull"
END = "<!-- squad:end -->"


def between_markers(text: str, issue: int) -> str:
    """Mark the text as ours. The digest shows later whether anybody has edited it."""
    digest = sha256(text.encode(errors="replace")).hexdigest()[:32]
    return f"{Marker(PULL_MARKER, str(issue), {'text': digest})}\n{text}\n{END}"


def renewed(body: str, worded: str, ours: str, issue: int) -> str:
    """Put `ours` in the place of what we `worded` last, and keep what people wrote in and by it."""
    start, end = body.find(f"<!-- squad:{PULL_MARKER} "), body.rfind(END) + len(END)
    if start < 0 or END not in body[start:]:  # they chose what it closes, too
        return ours.replace(f"\n{closing_line(issue)}\n", "\n") + f"\n\n{body}"
    found = body[start:end]
    # A run that died may have left a wording that is newer than the one on record.
    text = found.partition("\n")[2].removesuffix(f"\n{END}")
    if worded and found not in {worded, between_markers(text, issue)}:
        ours = found if ours == worded else with_edits(worded, found, ours)
    return body[:start] + ours + body[end:]
