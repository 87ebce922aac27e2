"""What a repository says, and shows, about how work in it is done."""

from pathlib import PurePosixPath

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, Files, decode_lossy
from squad_fleet.core.text import head_and_tail

_GUIDES = ("agents.md", "claude.md", ".claude/claude.md")
_STANDARDS = ".contextkit/standards/"
_MAX_CHARACTERS = 40_000
_MAX_GUIDES = 100
_MAX_BYTES = 10 * MEGABYTE
_DOC_SUFFIXES = {".md", ".mdx", ".markdown", ".rst", ".adoc", ".1"}
_DOC_NAMES = {"readme", "changelog", "changes", "history", "news"}
_CODE_SUFFIXES = {".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".rb", ".cs", ".vue"}


def read_guides(files: Files) -> dict[str, str]:
    """Text by path, cut to what a prompt can carry; a role can read the rest."""
    markdown = [path for path in files.paths() if path.lower().endswith(".md")]
    paths = [path for name in _GUIDES for path in markdown if path.lower() == name]
    paths += [path for path in markdown if path.startswith(_STANDARDS)][:_MAX_GUIDES]
    texts: dict[str, str] = {}
    for path in paths:
        if text := _read(files, path):
            texts.setdefault(text, path)  # one guide is often a link to the other, or a copy of it
    share = _MAX_CHARACTERS // max(len(texts), 1)
    return {path: head_and_tail(text, share) for text, path in texts.items()}


def _read(files: Files, path: str) -> str:
    """As much as can be made of it: the roles can work without a guide."""
    try:
        data = files.read(path, _MAX_BYTES) or b""
    except BadInput as error:
        return f"[Not shown: {error}]"
    return "\n".join(decode_lossy(data).splitlines())


def has_companion_docs(files: Files) -> bool:
    """Whether code files have a `.md` file of the same name beside them, more than by chance."""
    paths = files.paths()
    documented = {path.removesuffix(".md") for path in paths if path.endswith(".md")}
    named = (path.rpartition(".") for path in paths)
    code = [stem for stem, dot, suffix in named if dot + suffix in _CODE_SUFFIXES]
    companions = sum(stem in documented for stem in code)
    return companions > 0 and companions >= min(len(code) / 2, 3)


def is_documentation(path: str) -> bool:
    file = PurePosixPath(path.lower())
    if file.suffix in {"", ".txt"}:
        return file.stem in _DOC_NAMES or (file.suffix == ".txt" and "docs" in file.parts)
    return file.suffix in _DOC_SUFFIXES
