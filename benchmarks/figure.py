"""One measured value beside its target."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """One measured value, with the bounds that it should keep."""

    case: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    beside: str = ""
    """What a peer or a baseline gave in the same run."""

    @property
    def target(self) -> str:
        """The bounds, in words."""
        bounds = {"at most": self.at_most, "at least": self.at_least}
        return ", ".join(f"{name} {bound:g}" for name, bound in bounds.items() if bound is not None)

    @property
    def missed(self) -> bool:
        """Whether the value lies outside its bounds."""
        too_high = self.at_most is not None and self.value > self.at_most
        return too_high or (self.at_least is not None and self.value < self.at_least)
