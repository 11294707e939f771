"""A tokenizer for tweets in any script, compiled by Numba.

Text is lower-cased. Links become `<link>`, mentions `<user>`, e-mail addresses `<email>` and numbers of seven digits
or more `<number>`, so that a vocabulary holds none of them. A hashtag is `#` and its word.
Emoticons and emoji are whole tokens. A character repeated more than twice is cut to two. Scripts
that put no space between words give a token a character.
"""

import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.features.word_spans import word_spans
from mmf_hfn.utils.compiling import compiled

VERSION = 2
"""A vocabulary needs the rules that it was counted with. Version 1 keeps e-mail addresses and numbers."""

Array = NDArray[Any]
_UNSEEN, _SPACE, _LETTER, _MARK, _ALONE, _FLAG, _PUNCTUATION = range(7)
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_END_OF_TEXT, _JOINER = 0, 0x200D
_kinds = np.zeros(sys.maxunicode + 1, np.uint8)


def _codes(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


_LINK, _USER, _HTTP, _HTTPS, _WWW, _HEART = map(_codes, ("<link>", "<user>", "http://", "https://", "www.", "<3"))
_EYES, _NOSES, _MOUTHS = map(_codes, (":;=", "-'", "()[]dpo/\\|*"))
_EMAIL, _NUMBER, _IN_ADDRESSES, _IN_NUMBERS = map(_codes, ("<email>", "<number>", ".+-%", " -./()"))
_AT, _APOSTROPHE, _DOT, _ZERO, _NINE = map(ord, "@'.09")
_LONG_NUMBER, _LONGEST_MAILBOX = 7, 64
_MOST_JOINED = 64
_LOOK_AHEAD = len(_HTTPS)


@dataclass(frozen=True)
class Scanned:
    """Text i has the tokens `offsets[i]` to `offsets[i + 1]`, each known by a 64-bit hash."""

    hashes: Array
    offsets: Array
    letters: Array
    bounds: Array

    def spelling(self, token: int) -> str:
        return self.letters[self.bounds[token] : self.bounds[token + 1]].tobytes().decode("utf-32-le")


def scan(texts: Sequence[str], version: int = VERSION) -> Scanned:
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join(text.replace("\0", " ") for text in texts)
    codes = _codes(unicodedata.normalize("NFC", joined.lower()).replace("’", "'") + "\0" + " " * _LOOK_AHEAD)
    for code in np.flatnonzero(np.bincount(codes[_kinds[codes] == _UNSEEN])):
        _kinds[code] = _kind(chr(code))
    letters, bounds, offsets = _scan(codes, _kinds, max(1, len(texts)), version > 1)
    return Scanned(_hashes(letters, bounds), offsets[: len(texts) + 1], letters, bounds)


def tokenize(text: str, version: int = VERSION) -> list[str]:
    scanned = scan([text], version)
    return [scanned.spelling(token) for token in range(len(scanned.hashes))]


def token_spans(text: str, version: int = VERSION) -> list[tuple[int, int]]:
    """The word of `text` that each token came from. Lower-casing moves characters, so words are scanned apart."""
    words = word_spans(text)
    apart = scan([text[start:end] for start, end in words], version)
    hashes, owners = apart.hashes.tolist(), np.repeat(np.arange(len(words)), np.diff(apart.offsets)).tolist()
    spans, place = [], 0
    for token in scan([text], version).hashes.tolist():
        ahead = hashes[place : place + _MOST_JOINED]  # a long number joins several
        place += ahead.index(token) if token in ahead else 0
        spans.append(words[owners[min(place, len(owners) - 1)]])
        place += token in ahead
    return spans


def hashes_of(tokens: Sequence[str]) -> Array:
    return _hashes(_codes("".join(tokens)), np.cumsum([0, *map(len, tokens)]))


def _kind(character: str) -> int:
    code, category = ord(character), unicodedata.category(character)
    if category[0] == "M" or code in (0x200C, _JOINER) or 0x1F3FB <= code <= 0x1F3FF or 0xE0020 <= code <= 0xE007F:
        return _MARK  # with joiners, skin tones and the tags of flags
    if 0x1F1E6 <= code <= 0x1F1FF:
        return _FLAG
    if category[0] == "Z" or category in ("Cc", "Cf", "Cs"):
        return _SPACE
    if category[0] in "LN" or character == "_":
        return _ALONE if unicodedata.name(character, "").startswith(_UNSPACED) else _LETTER
    return _ALONE if category in ("So", "Cn", "Co") else _PUNCTUATION  # emoji newer than Python are Cn


@compiled(inline="always")
def _starts(codes: Array, at: int, prefix: Array) -> bool:
    matched = 0
    while matched < len(prefix) and codes[at + matched] == prefix[matched]:
        matched += 1
    return matched == len(prefix)


@compiled(inline="always")
def _end_of_word(codes: Array, kinds: Array, at: int) -> int:
    while kinds[codes[at]] in (_LETTER, _MARK) or (codes[at] == _APOSTROPHE and kinds[codes[at + 1]] == _LETTER):
        at += 1
    return at


@compiled()
def _end_of_sign(codes: Array, kinds: Array, at: int) -> int:
    code, end = codes[at], at + 1
    if kinds[code] != _PUNCTUATION:
        end += kinds[code] == _FLAG and kinds[codes[end]] == _FLAG
        while kinds[codes[end]] == _MARK or (codes[end - 1] == _JOINER and kinds[codes[end]] == _ALONE):
            end += 1
        return end
    if code in _EYES:
        mouth = end + (codes[end] in _NOSES)
        if codes[mouth] in _MOUTHS and kinds[codes[mouth + 1]] != _LETTER:
            code, end = codes[mouth], mouth + 1
    elif _starts(codes, at, _HEART):
        code, end = codes[end], end + 1
    while codes[end] == code:
        end += 1
    return end


@compiled()
def _end_of_address(codes: Array, kinds: Array, at: int, end: int) -> int:
    """Of the e-mail address whose first word is `at` to `end`, or 0 if there is none."""
    while (kinds[codes[end]] == _LETTER or codes[end] in _IN_ADDRESSES) and end - at < _LONGEST_MAILBOX:
        end += 1
    if codes[end] != _AT:
        return 0
    dotted = False
    while kinds[codes[end + 1]] == _LETTER or (codes[end + 1] in _IN_ADDRESSES and kinds[codes[end + 2]] == _LETTER):
        end += 1
        dotted |= codes[end] == _DOT
    return end + 1 if dotted else 0


@compiled()
def _end_of_number(codes: Array, kinds: Array, at: int) -> int:
    """Of the long number that starts with the word at `at`, or 0. It may be in groups, as a card's is."""
    digits = 0
    while True:
        end = _end_of_word(codes, kinds, at)
        for place in range(at, end):
            digits += _ZERO <= codes[place] <= _NINE
        at = end + (codes[end] in _IN_NUMBERS)
        at += at > end and codes[at] in _IN_NUMBERS and codes[at] != _DOT and codes[end] != _DOT
        if not (_ZERO <= codes[end - 1] <= _NINE and _ZERO <= codes[at] <= _NINE):
            return end if digits >= _LONG_NUMBER else 0


@compiled()
def _write(letters: Array, written: int, token: Array) -> int:
    letters[written : written + len(token)] = token
    return written + len(token)


@compiled()
def _scan(codes: Array, kinds: Array, texts: int, private: bool) -> tuple[Array, Array, Array]:
    letters = np.empty(3 * len(codes), np.uint32)  # "@a" grows the most, into "<user>"
    bounds, offsets = np.empty(len(codes), np.int64), np.zeros(texts + 1, np.int64)
    at = written = tokens = text = bounds[0] = 0
    while text < texts:
        code = codes[at]
        if kinds[code] in (_SPACE, _MARK):
            if code == _END_OF_TEXT:
                text += 1
                offsets[text] = tokens
            at += 1
            continue
        if _starts(codes, at, _HTTP) or _starts(codes, at, _HTTPS) or _starts(codes, at, _WWW):
            while kinds[codes[at]] != _SPACE:
                at += 1
            written = _write(letters, written, _LINK)
        elif code == _AT and kinds[codes[at + 1]] == _LETTER and kinds[codes[at - 1]] != _LETTER:
            at = _end_of_word(codes, kinds, at + 1)
            written = _write(letters, written, _USER)
        else:
            end = _end_of_word(codes, kinds, at) if kinds[code] == _LETTER else _end_of_sign(codes, kinds, at)
            start, has_digits = written, False
            for place in range(at, end):
                letters[written] = code = codes[place]
                is_digit = _ZERO <= code <= _NINE and kinds[codes[at]] == _LETTER
                has_digits |= is_digit
                repeated = place >= at + 2 and code == codes[place - 1] and code == codes[place - 2]
                written += not repeated or is_digit
            if private and kinds[codes[at]] == _LETTER and (has_digits or kinds[codes[end]] == _PUNCTUATION):
                address = _end_of_address(codes, kinds, at, end)
                number = _end_of_number(codes, kinds, at) if has_digits and not address else 0
                if address or number:
                    end, written = address + number, _write(letters, start, _EMAIL if address else _NUMBER)
            at = end
        tokens += 1
        bounds[tokens] = written
    return letters[:written], bounds[: tokens + 1], offsets


@compiled()
def _hashes(letters: Array, bounds: Array) -> Array:
    """FNV-1a, over code points."""
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for token in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for place in range(bounds[token], bounds[token + 1]):
            value = (value ^ np.uint64(letters[place])) * np.uint64(0x100000001B3)
        hashes[token] = value
    return hashes
