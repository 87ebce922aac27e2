"""Shows the committed files of the submodules that the user has checked out, read-only."""

from dataclasses import dataclass, replace
from pathlib import Path

from squad_fleet.git.checkout import Checkout
from squad_fleet.git.store import ObjectStore
from squad_fleet.sandbox.dependencies import can_mount
from squad_fleet.sandbox.disk import recreate_folder
from squad_fleet.sandbox.plan import Mount


@dataclass(frozen=True)
class Submodules:
    store: ObjectStore
    checkout: Checkout
    folder: Path

    def mounts(self, base: str, work: Path) -> list[Mount]:
        return [
            Mount(self._files(path, commit), self.checkout.root / path)
            for path, commit in self.store.files(base).submodules().items()
            if (self.checkout.root / path / ".git").exists()
            and (work / path).exists()
            and can_mount(work, path, self.folder / commit)
        ]

    def _files(self, path: str, commit: str) -> Path:
        """Empty, as in any clone that lacks it, if the user has not fetched that commit."""
        files = self.folder / commit
        if not files.exists():
            inner = replace(self.checkout.git, cwd=self.checkout.root / path)
            objects = inner.text("rev-parse", "--path-format=absolute", "--git-path", "objects")
            self.store.git.with_env(
                GIT_ALTERNATE_OBJECT_DIRECTORIES=objects,
                GIT_INDEX_FILE=files.with_suffix(".index"),
                GIT_WORK_TREE=recreate_folder(files),
            ).attempt("read-tree", "--reset", "-u", commit)
        return files
