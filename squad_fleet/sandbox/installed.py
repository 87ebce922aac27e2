"""What set-up has installed in a workspace."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from squad_fleet.sandbox import disk

if TYPE_CHECKING:
    from squad_fleet.sandbox.work_copy import CopyResources


@dataclass(frozen=True)
class Installed:
    """What set-up has installed in a workspace."""

    shared: "CopyResources"

    def mark(self) -> Path:
        """Note what is installed now."""
        mark = self.shared.machine.new_folder() / "home"
        return shutil.copytree(self.shared.caches.installed, mark, symlinks=True)

    def roll_back(self, mark: Path) -> None:
        """Undo what was installed since `mark`."""
        disk.remove(self.shared.caches.installed)
        shutil.copytree(mark, self.shared.caches.installed, symlinks=True)
        self.shared.dependencies.forget_setup()
        self.shared.installs += 1

    def save(self, key: str, commit: str, notes: str) -> None:
        """Keep what set-up made from `commit` for later runs."""

    def restore(self, key: str, commit: str) -> str | None:
        """Use a saved set-up that fits `commit`, and return its notes."""
        return None
