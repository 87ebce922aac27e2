"""What a user asked to have sent to another squad, in a form that can wait for an approval."""

from typing import ClassVar

from squad_fleet.core.models import StrictModel


class FleetCommand(StrictModel):
    command: ClassVar[str]

    orgs: tuple[str, ...] = ()
    """Where else to look for the squads that it names."""
    public: bool = False
    """The user's word that a public repository may be told this."""

    @property
    def resume(self) -> dict[str, str]:
        return {"fleet": self.command, "order": self.model_dump_json()}
