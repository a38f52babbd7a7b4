"""English and the Cards corpus: reading phrases and transcripts, and fitting meanings to them."""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.corpus.classifier import Classifier as Classifier
    from cardsbot.corpus.classifier import cross_validate as cross_validate
    from cardsbot.corpus.classifier import load_parser as load_parser
    from cardsbot.corpus.classifier import train_classifier as train_classifier
    from cardsbot.corpus.export import export_games as export_games
    from cardsbot.corpus.export import transcript_rows as transcript_rows
    from cardsbot.corpus.fetching import fetch as fetch
    from cardsbot.corpus.fitting import Fit as Fit
    from cardsbot.corpus.fitting import fit_meanings as fit_meanings
    from cardsbot.corpus.fitting import smooth as smooth
    from cardsbot.corpus.messages import Reading as Reading
    from cardsbot.corpus.messages import parse as parse
    from cardsbot.corpus.messages import place_phrase as place_phrase
    from cardsbot.corpus.messages import sentence as sentence
    from cardsbot.corpus.phrases import Phrase as Phrase
    from cardsbot.corpus.phrases import read_phrases as read_phrases
    from cardsbot.corpus.reader import Corpus as Corpus
    from cardsbot.corpus.reader import read_corpus as read_corpus
    from cardsbot.corpus.transcript import Event as Event
    from cardsbot.corpus.transcript import Transcript as Transcript
    from cardsbot.corpus.transcript_file import read_transcript as read_transcript
    from cardsbot.corpus.transcript_file import write_transcript as write_transcript

_MODULES = {
    **dict.fromkeys(("Classifier", "load_parser"), "classifier"),
    **dict.fromkeys(("export_games", "transcript_rows"), "export"),
    "fetch": "fetching",
    **dict.fromkeys(("Fit", "fit_meanings"), "fitting"),
    **dict.fromkeys(("Reading", "parse", "place_phrase", "sentence"), "messages"),
    **dict.fromkeys(("Phrase", "read_phrases"), "phrases"),
    **dict.fromkeys(("Corpus", "read_corpus"), "reader"),
    "smooth": "fitting",
    **dict.fromkeys(("cross_validate", "train_classifier"), "classifier"),
    **dict.fromkeys(("Event", "Transcript"), "transcript"),
    **dict.fromkeys(("read_transcript", "write_transcript"), "transcript_file"),
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
