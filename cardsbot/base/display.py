"""How a class reaches its notebook display, which is drawn by layers that it may not import."""

import pkgutil


def to_html(kind: str, shown: object) -> str:
    """Return `cardsbot.notebook.<kind>_html(shown)`. Nothing is imported until it is called."""
    return pkgutil.resolve_name(f"cardsbot.notebook:{kind}_html")(shown)
