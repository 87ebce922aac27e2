"""What a repository says, and shows, about how work in it is done."""

from pathlib import PurePosixPath

from squad_fleet.core.files import Files, read_text
from squad_fleet.core.text import head_and_tail

_GUIDES = ("AGENTS.md", "CLAUDE.md")
_STANDARDS = ".contextkit/standards"
_MAX_CHARACTERS = 40_000
_DOC_SUFFIXES = {".md", ".mdx", ".markdown", ".rst", ".adoc", ".1"}
_DOC_NAMES = {"readme", "changelog", "changes", "history", "news"}
_CODE_SUFFIXES = {".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".rb", ".cs", ".vue"}


def guides(files: Files) -> dict[str, str]:
    """Text by path, cut to what a prompt can carry; a role can read the rest."""
    paths = [*_GUIDES, *(path for path in files.paths(_STANDARDS) if path.endswith(".md"))]
    # One guide is often a link to the other, or a copy of it.
    texts = {text: path for path in reversed(paths) if (text := read_text(files, path))}
    share = _MAX_CHARACTERS // max(len(texts), 1)
    return {path: head_and_tail(text, share) for text, path in reversed(texts.items())}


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
