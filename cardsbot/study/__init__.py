"""Playing in a browser, and running studies with people.

`config` reads a study's file. `host` leads participants through it, keeping the `roster` and every
`live_game` in the `store`, and `partners` paces the agents. `server` connects the pages in
`static/` to the host, and `views` is all that those pages are told. `export` writes the data, and
`scripted` has clients that pilot a study.
"""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.study.config import Study, load_study
    from cardsbot.study.export import export_study
    from cardsbot.study.server import serve

__all__ = ["Study", "export_study", "load_study", "serve"]
__getattr__ = lazy_names(
    __name__,
    {"Study": "config", "load_study": "config", "export_study": "export", "serve": "server"},
)
