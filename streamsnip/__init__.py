"""What did the last hour look like? Snippets of live and recorded signals, and significant shapelets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamsnip.comparison import ComparedPattern, Comparison, compare_recordings, compare_summaries
    from streamsnip.errors import InputError, StreamsnipError
    from streamsnip.shapelets.applying import Matches
    from streamsnip.shapelets.mining import mine_shapelets
    from streamsnip.shapelets.results import ClassSummary, HeldOut, Shapelet, ShapeletResult
    from streamsnip.shapelets.saving import load_shapelets
    from streamsnip.shapelets.transformer import ShapeletTransformer as ShapeletTransformer
    from streamsnip.snippets.batch import find_snippets
    from streamsnip.snippets.distance import mpdist
    from streamsnip.snippets.results import (
        JointChannel,
        Latest,
        Look,
        Pattern,
        PatternLook,
        Regime,
        Snippet,
        Summary,
        Typicality,
    )
    from streamsnip.snippets.reuse.labelling import Labelled, Labelling
    from streamsnip.snippets.reuse.occurrences import Occurrence
    from streamsnip.snippets.reuse.saving import load_summary
    from streamsnip.snippets.transformer import SnippetTransformer as SnippetTransformer
    from streamsnip.snippets.window import SnippetWindow

__version__ = "0.2.0"

# Without the transformers, or `import *` would import scikit-learn and River.
__all__ = [
    "ClassSummary",
    "ComparedPattern",
    "Comparison",
    "HeldOut",
    "InputError",
    "JointChannel",
    "Labelled",
    "Labelling",
    "Latest",
    "Look",
    "Matches",
    "Occurrence",
    "Pattern",
    "PatternLook",
    "Regime",
    "Shapelet",
    "ShapeletResult",
    "Snippet",
    "SnippetWindow",
    "StreamsnipError",
    "Summary",
    "Typicality",
    "compare_recordings",
    "compare_summaries",
    "find_snippets",
    "load_shapelets",
    "load_summary",
    "mine_shapelets",
    "mpdist",
]

# Imported on first use, so that `--help` and consumers of the topics never wait for Numba.
_HOMES = {
    "comparison": ("ComparedPattern", "Comparison", "compare_recordings", "compare_summaries"),
    "errors": ("InputError", "StreamsnipError"),
    "shapelets.applying": ("Matches",),
    "shapelets.mining": ("mine_shapelets",),
    "shapelets.results": ("ClassSummary", "HeldOut", "Shapelet", "ShapeletResult"),
    "shapelets.saving": ("load_shapelets",),
    "shapelets.transformer": ("ShapeletTransformer",),
    "snippets.batch": ("find_snippets",),
    "snippets.distance": ("mpdist",),
    "snippets.results": (
        "JointChannel",
        "Latest",
        "Look",
        "Pattern",
        "PatternLook",
        "Regime",
        "Snippet",
        "Summary",
        "Typicality",
    ),
    "snippets.reuse.labelling": ("Labelled", "Labelling"),
    "snippets.reuse.occurrences": ("Occurrence",),
    "snippets.reuse.saving": ("load_summary",),
    "snippets.transformer": ("SnippetTransformer",),
    "snippets.window": ("SnippetWindow",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"streamsnip.{home}"), name)
    raise AttributeError(f"module 'streamsnip' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
