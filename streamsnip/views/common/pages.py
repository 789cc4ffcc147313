"""Self-contained HTML, from the templates beside this file. Every value put into one is escaped."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from streamsnip.views.common.figures import write_file
from streamsnip.views.common.palette import colour
from streamsnip.views.common.wording import number, percent


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("streamsnip.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(colour=colour, number=number, percent=percent)
    return templates


def render(template: str, **values: object) -> str:
    """A template that extends `page.html` gives a whole page; one that extends `fragment.html`, a notebook's cell."""
    return _templates().get_template(template).render(**values)


def write_page(path: str | Path, html: str) -> None:
    write_file(path, html.encode(errors="replace"))
