"""What real catalogues put in a cell: lists, artist credits, and versions of a title."""

import ast
import re
import unicodedata
from contextlib import suppress

from memorability.core.names import plain_name

_FEATURING = r"\b(?:featuring|feat|ft)[. ]"
# In turn, so that the X of "Lil Nas X & Cardi B" is no separator.
_BETWEEN_ARTISTS = [
    re.compile(pattern)
    for pattern in (
        rf"[(\[ ]{_FEATURING}|[(\[ ](?:duet )?with | (?:vs\.?|versus|presents|pres\.) ",
        r"[,;|/&+\u3001]| and ",
        r" [x\xd7] ",
    )
]
_GUESTS_IN_TITLE = re.compile(rf"(?:[(\[ ]{_FEATURING}|[(\[]with )((?:(?! - )[^()\[\]])+)")
_VERSION = re.compile(
    rf"(?<=\S) ?[(\[].*| [-\u2013\u2014/] .*| {_FEATURING}.*"
    r"| (?:\d{4} )?(?:re-?master(?:ed)?|remix|(?:radio|single|album) (?:edit|version))\b.*"
)


def name_key(name: str) -> str:
    """One spelling for a tag, whatever its case, spaces, encoding or final stop."""
    return plain_name(unicodedata.normalize("NFKC", name)).casefold().removesuffix(".")


def tag_keys(cell: str) -> set[str]:
    items = _listed(cell)
    return {name_key(tag) for tag in (re.split("[,;|]", cell) if items is None else items)} - {""}


def artist_keys(credit: str, title: str = "") -> list[str]:
    """Everyone whom a credit names, the lead first, then the guests that the title names.

    "Simon & Garfunkel" gives two names. They always occur together, so no split is the worse.
    """
    items = _listed(credit)
    names = [name_key(name) for name in ([credit] if items is None else items)]
    names += _GUESTS_IN_TITLE.findall(name_key(title))
    for separator in _BETWEEN_ARTISTS:
        names = [part.strip() for name in names for part in separator.split(name)]
    return list(dict.fromkeys(_letters(name.removeprefix("the ")) for name in names if name))


def song_keys(title: str) -> set[str]:
    """A title as written, and without a version such as "(Live)" or " - 2011 Remaster"."""
    whole = name_key(title)
    return {_letters(whole), _letters(_VERSION.sub("", whole))} - {""}


def _listed(cell: str) -> list[str] | None:
    """The items of a list as Python, JSON, R or PostgreSQL writes it, or None for other text."""
    if not (inside := re.fullmatch(r"(?s)\[(.*)\]|\{(.*)\}|c?\((\s*['\"].*)\)", cell)):
        return None
    body = inside[1] or inside[2] or inside[3] or ""
    # NumPy leaves out the commas, and Python would read 'a' 'b' as one name.
    items = re.findall(r"""'(?:[^'\\]|\\.)*'(?!\w)|"(?:[^"\\]|\\.)*"|[^,\s][^,]*""", body)
    return [_unquoted(item) for item in items]


def _unquoted(item: str) -> str:
    if item[0] in "'\"":
        with suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(item))
    return item


def _letters(name: str) -> str:
    """Without accents, spaces and punctuation, unless that is all there is, as in "!!!"."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return "".join(one for one in plain if unicodedata.category(one)[0] in "LMN") or name
