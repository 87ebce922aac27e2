"""A task's images, which its handoff lists under Visual Assets."""

import hashlib
import re
from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, Folder, read_bytes
from squad_fleet.core.images import MAX_IMAGE_BYTES, Image
from squad_fleet.core.text import slug
from squad_fleet.pipeline.handoff import Handoff, bullets
from squad_fleet.pipeline.local.folder import SquadFolder, repo_path
from squad_fleet.pipeline.roles import PRODUCT_OWNER

_IMAGES_PART = "Visual Assets"
_IMAGE_PATH = re.compile(r"[\w./-]+\.(?:png|jpe?g|gif|webp)\b", re.IGNORECASE)


def read_images(files: list[Path]) -> dict[str, bytes]:
    """By the name that each gets in the squad's folder."""
    assets = {}
    for file in files:
        image = _checked(read_bytes(file, MAX_IMAGE_BYTES), str(file))
        digest, kind = hashlib.sha256(image.data).hexdigest()[:8], image.media_type.split("/")[1]
        assets[f"assets/{slug(file.stem) or 'image'}-{digest}.{kind}"] = image.data
    return assets


def attach_images(folder: SquadFolder, handoff: Handoff, assets: dict[str, bytes]) -> None:
    for name, data in assets.items():
        folder.write_bytes(name, data)
        if name not in handoff.read(PRODUCT_OWNER, _IMAGES_PART):
            handoff.append(PRODUCT_OWNER, _IMAGES_PART, bullets([repo_path(name)]))


def attached_images(folder: SquadFolder, handoff: Handoff) -> list[Image]:
    """Those in `assets/`, or elsewhere in the repository, that the handoff names."""
    if not (text := handoff.read(PRODUCT_OWNER, _IMAGES_PART)):
        return []
    assets = (n for n in folder.names() if n.startswith("assets/") and n in text)
    elsewhere = (path for path in _IMAGE_PATH.findall(text) if not path.startswith("/"))
    paths = (path for path in [*map(repo_path, assets), *elsewhere] if _IMAGE_PATH.search(path))
    found = {path: Folder(folder.root).read(path, MAX_IMAGE_BYTES) for path in paths}
    return [_checked(data, path) for path, data in found.items() if data is not None]


def _checked(data: bytes, name: str) -> Image:
    if image := Image.of(data):
        return image
    raise BadInput(
        f"{name} is not a PNG, JPEG, GIF or WebP image of at most "
        f"{MAX_IMAGE_BYTES / MEGABYTE:g} MB. Convert it."
    )
