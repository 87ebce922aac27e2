"""Tells a squad of a decision that affects it."""

from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.errors import BadInput, Refused
from squad_fleet.core.files import Folder
from squad_fleet.core.gate import ISSUE_CREATE, PR_CREATE, PolicyAction
from squad_fleet.core.templates import render
from squad_fleet.core.text import slug, suggestion
from squad_fleet.fleet.delegation.records import digest
from squad_fleet.fleet.delegation.request import FleetCommand
from squad_fleet.fleet.delegation.targets import TargetSquad
from squad_fleet.fleet.labels import DECISION
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.github import commits, issues, pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.commits import FileEdit
from squad_fleet.github.errors import Rejected
from squad_fleet.github.labels import LabelsDropped
from squad_fleet.github.markers import Marker
from squad_fleet.github.repositories import RepoFiles


class DecisionNotice(FleetCommand):
    command = "decide"

    title: str
    what: str
    why: str = ""
    affects: tuple[str, ...] = ()
    by: str = ""

    @property
    def content(self) -> str:
        return "\n".join([self.title, self.what, self.why, self.by])


def send_notice(home: OwnSquad, target: TargetSquad, notice: DecisionNotice) -> str:
    """The URL of the issue that tells `target`. Closing it does not bring a second one."""
    home.screen(notice.content, "The decision")
    target.require("issues")
    home.keep_private(target.facts, public=notice.public)
    title, text = f"[decision] {notice.title}", render("fleet", "notice", home=home, it=notice)
    marker = Marker("decision", digest(home.facts.id, notice.title, notice.what, notice.why))
    action = PolicyAction(
        ISSUE_CREATE,
        f"Tell {target.squad.name} of a decision",
        f"Issue in {target.repo}: {title}\n\n{text}",
        resume=notice.resume,
        private=target.facts.private,
    )
    with home.gate.permit(action):
        try:
            return issues.ensure_issue(
                home.github, target.repo, marker, title, text, [DECISION], state="all"
            )[0].url
        except LabelsDropped as error:
            return error.issue.url


# SEAM: Offers one of our skills to another squad, as a pull request that its owners review.
SKILLS_FOLDER = ".squad/skills"
MAX_SKILL_FILES = 50


class SkillOffer(FleetCommand):
    command = "offer"

    squad: str
    skill: str


@dataclass(frozen=True)
class Skill:
    name: str
    files: list[FileEdit]

    @property
    def texts(self) -> dict[str, str]:
        return {file.path: (file.content or b"").decode(errors="replace") for file in self.files}


@dataclass(frozen=True)
class OfferResult:
    url: str | None
    """None if the squad already has the skill as it is."""
    created: bool


def read_skill(root: Path, name: str) -> Skill:
    """Without hidden files, which are a machine's own: `.env`, `.DS_Store`."""
    files = Folder(root)
    inside = [
        path.removeprefix(f"{SKILLS_FOLDER}/").split("/") for path in files.paths(SKILLS_FOLDER)
    ]
    known = {parts[0].casefold(): parts[0] for parts in inside if parts[1:] == ["SKILL.md"]}
    if (found := known.get(name.strip().casefold())) is None:
        raise BadInput(
            f"There is no {SKILLS_FOLDER}/{name}/SKILL.md.{suggestion(name, known.values())}"
        )
    shown = [p for p in inside if p[0] == found and not any(part.startswith(".") for part in p)]
    if len(shown) > MAX_SKILL_FILES:
        raise BadInput(
            f"{SKILLS_FOLDER}/{found} has more than {MAX_SKILL_FILES} files. Make it smaller."
        )
    return Skill(found, [_file(root, "/".join([SKILLS_FOLDER, *parts])) for parts in shown])


def offer_skill(
    home: OwnSquad, target: TargetSquad, skill: Skill, order: SkillOffer
) -> OfferResult:
    for path, text in skill.texts.items():
        home.screen(text, path)
    if target.facts.id == home.facts.id:
        raise Refused(f"{target.repo} is this repository. Choose another squad.")
    target.require("prs")
    home.keep_private(target.facts, public=order.public)
    github, repo, base = home.github, target.repo, target.facts.default_branch
    theirs = RepoFiles(github, repo)
    if all(theirs.read(file.path) == file.content for file in skill.files):
        return OfferResult(None, created=False)
    # Named after the content: a changed skill is a new offer, and a declined one is not repeated.
    branch = f"squad/skill-{slug(skill.name)}-{digest(*skill.files)[:8]}"
    title, text = f"Add the skill {skill.name}", render("fleet", "skill", home=home, skill=skill)
    action = PolicyAction(
        PR_CREATE,
        f"Offer the skill {skill.name} to {target.squad.name}",
        "\n\n".join([f"{repo} {branch}", *(f"{p}\n{text}" for p, text in skill.texts.items())]),
        files_changed=len(skill.files),
        resume=order.resume,
        private=target.facts.private,
    )
    with home.gate.permit(action):
        if earlier := pulls.for_branch(github, repo, branch, "all"):
            return OfferResult(earlier[0].url, created=False)
        _ensure_branch(github, repo, branch, base, skill)
        pull, created = pulls.ensure_draft(github, repo, branch, base, title, text)
    return OfferResult(pull.url, created)


def _file(root: Path, path: str) -> FileEdit:
    if (root / path).resolve() != root.resolve() / path:
        raise BadInput(f"{path} is a link. Replace it with the file that it stands for.")
    executable = (root / path).stat().st_mode & 0o100
    return FileEdit(path, Folder(root).read(path), "100755" if executable else "100644")


def _ensure_branch(github: GitHub, repo: str, branch: str, base: str, skill: Skill) -> None:
    if commits.branch_tip(github, repo, branch):
        return
    if (tip := commits.branch_tip(github, repo, base)) is None:
        raise BadInput(f"{repo} has no commits, so it cannot take a pull request yet.")
    message = f"feat: add the skill {slug(skill.name)}"
    commit = commits.create(github, repo, [tip], skill.files, message)
    try:
        commits.advance_branch(github, repo, branch, commit.sha)
    except Rejected:
        if commits.branch_tip(github, repo, branch) is None:  # else another copy was quicker
            raise
