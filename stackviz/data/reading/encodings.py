"""From bytes to UTF-8 text. chardet names the encoding."""

import codecs
import re

from stackviz.data.reading.raw import Expected
from stackviz.errors import DataError, SettingError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What spreadsheets save today. Among all code pages, a few accents often suggest an exotic one.
_CODE_PAGES = (*(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)), "gb18030", "big5", "euc-jp", "koi8-r")
_LATIN_PAGES = ("cp1250", "cp1252", "cp1254", "cp1257")
_UTF8_ACCENT = re.compile(rb"\xc3[\xa0-\xbf][a-z]")  # in a Latin code page no word has this


def find_encoding(name: str, content: bytes, expected: Expected) -> str:
    """Python's name for the encoding of a file. Only Unicode competes with the training file's code page."""
    import chardet

    candidates = (*_UNICODE, *_code_pages(expected))
    found = chardet.detect(
        content, max_bytes=len(content), include_encodings=candidates, no_match_encoding=None, compat_names=False
    )
    if found["encoding"] is None:
        raise DataError(f"{name!r} is not text, Excel or Parquet. Save it as CSV, or choose its encoding.")
    if found["encoding"] in _LATIN_PAGES and _UTF8_ACCENT.search(content, 0, chardet.DEFAULT_MAX_BYTES):
        raise DataError(f"{name!r} is not utf-8 text throughout: it mixes two encodings. Save it again in one.")
    return found["encoding"]


def to_utf8(content: bytes, encoding: str) -> bytes:
    """The text in UTF-8, with plain line ends. What is UTF-8 already is checked as it is read."""
    try:
        if encoding not in ("utf-8", "utf-8-sig", "ascii"):
            content = content.decode(encoding).encode()
    except LookupError:
        raise SettingError(f"There is no encoding {encoding!r}. Try 'utf-8', 'cp1252' or 'utf-16'.") from None
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.removeprefix(codecs.BOM_UTF8)


def doubtful_word(utf8: bytes, guess: str) -> str | None:
    """A word to judge a guessed code page by: of the first with accents, the one with the most unusual letter."""
    if guess in _UNICODE or not (accent := re.search(rb"[\x80-\xff]", utf8)):
        return None
    text = utf8[max(0, accent.start() - 20) : accent.start() + 20_000].decode(errors="ignore")
    words: list[str] = re.findall(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)
    return max(words, key=max)


def _code_pages(expected: Expected) -> list[str]:
    """The training file's code page or, if it had none, those that have the letters of the model's words."""
    import chardet.registry

    trained = expected.reading and expected.reading.encoding
    if trained and (known := chardet.registry.lookup_encoding(trained)) and known not in _UNICODE:
        return [known]
    letters = "".join(set("".join((*expected.names, *expected.levels))))
    fitting = [page for page in _CODE_PAGES if letters.encode(page, "ignore").decode(page) == letters]
    return fitting if set(fitting) - {"gb18030"} else list(_CODE_PAGES)  # gb18030 has every letter
