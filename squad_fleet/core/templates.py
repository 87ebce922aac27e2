"""Fills the Jinja files that each package keeps in `templates/` and `prompts/`."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from squad_fleet.core import escape, text


def render(package: str, name: str, /, **values: object) -> escape.Markdown:
    """Fill a template with Markdown for people. Values are escaped unless they are Markdown."""
    template = _environment(package, "templates", escaped=True).get_template(f"{name}.md.j2")
    return escape.Markdown(template.render(values).strip())


def prompt(package: str, name: str, /, **values: object) -> str:
    """Fill a prompt for the model. Values go in as they are."""
    template = _environment(package, "prompts", escaped=False).get_template(f"{name}.md.j2")
    return template.render(values).strip()


@cache
def _environment(package: str, folder: str, *, escaped: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader(f"squad_fleet.{package}", folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=(lambda value: escape.markdown(value)) if escaped else None,
    )
    environment.filters.update(
        code=escape.code,
        fenced=escape.fenced,
        joined=escape.joined,
        link=escape.link,
        prose=escape.prose,
        counted=text.counted,
        dollars=text.dollars,
        head_and_tail=text.head_and_tail,
        shorten=text.shorten,
    )
    return environment
