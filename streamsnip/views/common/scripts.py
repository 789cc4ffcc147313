"""The browser's drawing code in `static/`, which the dashboard serves and a report carries inside itself."""

import re
from pathlib import Path

STATIC = Path(__file__).with_name("static")
_MODULES = ("dom.js", "axes.js", "charts.js")


def inline_script(*own: Path) -> str:
    """The drawing modules and then a page's `own`, as one module. So their top-level names must all differ."""
    sources = [path.read_text(encoding="utf-8") for path in (*(STATIC / name for name in _MODULES), *own)]
    return re.sub(r"^import [^;]*;\n", "", "\n".join(sources), flags=re.MULTILINE)


def inline_style() -> str:
    return (STATIC / "charts.css").read_text(encoding="utf-8")
