"""When two texts are one id, as Mastery compares them."""

import re
from collections.abc import Callable, Iterable
from unicodedata import normalize

INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202c\u2060\ufeff]")
ONE_TOKEN = re.compile(r"[\w+/=-]+", re.ASCII)
UNLIKE_WORDS = re.compile(r"[A-Za-z][0-9]+[A-Za-z]|(^|[^a-z])[a-z][A-Z]")


def tidy(text: str) -> str:
    return normalize("NFC", " ".join(INVISIBLE.sub("", text).split())) or text


def id_key(name: str) -> str:
    """Ignore stray spaces, how accents are stored, and the case of an e-mail address."""
    name = tidy(name)
    is_address = "." in name.partition("@")[2] and " " not in name
    return normalize("NFC", name.casefold()) if is_address else name


def skill_key(name: str) -> str:
    """Also ignore case, unless the skill is a code such as aB3x."""
    name = tidy(name)
    is_opaque = ONE_TOKEN.fullmatch(name) and UNLIKE_WORDS.search(name)
    return name if is_opaque else normalize("NFC", name.casefold())


def speller(known: Iterable[str], key: Callable[[str], str] = id_key) -> Callable[[str], str]:
    """Return a function that spells an id as the model does, or as its key if the model lacks it."""
    spellings = {name: name for name in known}
    for name in list(spellings):
        spellings.setdefault(key(name), name)
    return lambda name: spellings.get(name) or spellings.get(key(name)) or key(name)
