"""The files of a first squad."""

from squad_fleet.core.templates import render
from squad_fleet.core.text import slug
from squad_fleet.governance.definitions.reader import SQUADS_FOLDER


def scaffold_squad(name: str) -> dict[str, str]:
    """Return the text of each file of a new squad, by its path in the project."""
    name = slug(name) or "engineering"
    return {
        f"{SQUADS_FOLDER}/{name}/SQUAD.md": render("governance", "scaffold_squad", name=name)
        + "\n",
        f"{SQUADS_FOLDER}/{name}/lead.md": render("governance", "scaffold_agent") + "\n",
    }
