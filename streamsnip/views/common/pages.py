"""Self-contained HTML, from the templates beside this file. Every value put into one is escaped."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from streamsnip.basics.files import file_errors
from streamsnip.views.common.palette import colour
from streamsnip.views.common.scripts import inline_script, inline_style
from streamsnip.views.common.wording import counted, number, percent


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("streamsnip.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(colour=colour, counted=counted, number=number, percent=percent)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates


def render(template: str, **values: object) -> str:
    """A template that extends `page.html` gives a whole page; one that extends `fragment.html`, a notebook's cell."""
    return _templates().get_template(template).render(**values)


def render_drawn(template: str, scripts: Sequence[Path], data: object, **values: object) -> str:
    """A page whose `scripts` draw `data` with the shared charts. Its policy lets those scripts run, and no other."""
    script = inline_script(*scripts)
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return render(
        template, drawing={"script": script, "digest": digest, "style": inline_style(), "data": data}, **values
    )


def write_page(path: str | Path, html: str) -> None:
    with file_errors("write", path):
        Path(path).write_bytes(html.encode(errors="replace"))
