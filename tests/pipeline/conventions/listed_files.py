from squad_fleet.core.files import MAX_FILE_BYTES, check_size


class ListedFiles:
    """The `Files` of a mapping, for trees that are too large or too odd to put on disk."""

    def __init__(self, contents):
        self._contents = contents
        self.asked_for = []

    def read(self, path, limit=MAX_FILE_BYTES):
        self.asked_for.append(path)
        content = self._contents.get(path)
        data = content.encode() if isinstance(content, str) else content
        check_size(len(data or b""), limit, path)
        return data

    def paths(self, folder=""):
        return sorted(
            path for path in self._contents if not folder or path.startswith(f"{folder}/")
        )
