"""A plan file and its `## Squad Review` section."""

from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import read_bytes, write_file
from squad_fleet.team.memory.document import MarkdownFile

REVIEW_SECTION = "Squad Review"


def read_plan(file: Path) -> str:
    """Without an earlier review, which would sway the next."""
    plan = _open(file)
    earlier = plan.section(REVIEW_SECTION)
    text = (plan.replaced(earlier, "") if earlier else plan).text.strip()
    if not text:
        raise BadInput(f"{file} is empty, so there is nothing to review.")
    return text


def save_review(file: Path, review: str) -> None:
    """Reads the plan again, since it may have been edited while the review ran."""
    plan = _open(file)
    earlier = plan.section(REVIEW_SECTION)
    write_file(file, (plan.replaced(earlier, review) if earlier else plan.appended(review)).data)


def _open(file: Path) -> MarkdownFile:
    return MarkdownFile(read_bytes(file), str(file))
