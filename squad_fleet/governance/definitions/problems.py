"""What is wrong with a definition, and where."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class DefinitionProblem:
    path: str
    line: int
    cause: str
    stops_runs: bool = field(compare=False)
    """It may hide a limit or a policy. Any other problem only leaves its own entry out."""

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}: {self.cause}"


@dataclass(frozen=True)
class DefinitionProblems:
    """Collects the problems of one file."""

    path: str
    problems: list[DefinitionProblem] = field(default_factory=list)

    def add(self, line: int, cause: str, *, stops_runs: bool = False) -> None:
        sentence = cause if cause.endswith((".", "?")) else f"{cause}."
        problem = DefinitionProblem(self.path, line, sentence, stops_runs)
        if problem not in self.problems:
            self.problems.append(problem)
        elif stops_runs:
            self.problems[self.problems.index(problem)] = problem

    def add_error(self, line: int, error: Exception, *, stops_runs: bool) -> None:
        """For an error that names the file, and perhaps a better line, by itself."""
        cause = str(error).removeprefix(self.path).strip()
        if cause.startswith(", line "):
            number, _, cause = cause.removeprefix(", line ").partition(": ")
            line = int(number)
        self.add(line, cause, stops_runs=stops_runs)
