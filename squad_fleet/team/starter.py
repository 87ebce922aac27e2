"""The files of a new team."""

from squad_fleet.team.layers import BUILT_IN, TeamLayer
from squad_fleet.team.members import TeamPosition
from squad_fleet.team.roster import read_roster
from squad_fleet.team.team import history_path


def starter_files(layer: TeamLayer) -> dict[str, str]:
    """What the layer lacks, by path within `layer.files`. Another tool's team gets nothing."""
    five = [seat.stand_in for seat in TeamPosition]
    listed = {member.folder for member in read_roster(layer) or []}
    if not listed <= {member.folder for member in five}:
        return {}
    # The roster comes last: until it is written, a rerun still means to set up all five.
    is_settled = layer.read("team.md") is not None
    files = {"decisions.md": "# Decisions\n"} if layer.name == "project" else {}
    for member in (member for member in five if member.folder in listed or not is_settled):
        charter = f"agents/{member.folder}/charter.md"
        files[charter] = BUILT_IN.read(charter) or ""
        files[history_path(member)] = f"# {member.role} — History\n"
    files |= {name: BUILT_IN.read(name) or "" for name in ("routing.md", "team.md")}
    return {layer.prefix + path: text for path, text in files.items() if layer.read(path) is None}
