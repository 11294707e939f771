"""Any text, as LaTeX that pdflatex typesets with its default fonts."""

import unicodedata

_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "*": "{*}", '"': "''"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_ESCAPES |= {character: "\\" + character for character in "&%$#_{}"}
_ESCAPES |= {"–": "--", "—": "---", "−": "$-$", "‘": "`", "’": "'", "“": "``", "”": "''", "°": r"$^\circ$"}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi"
_NAMES = f"{_GREEK} omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega pm times leq geq neq approx to cdot infty"
_ESCAPES |= {
    c: f"$\\{name}$" for c, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ±×≤≥≠≈→·∞", _NAMES.split(), strict=True)
}
_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "œ": "oe", "Œ": "OE", "ı": "i"}
_ESCAPES |= {letter: f"{{\\{name}}}" for letter, name in _LETTERS.items()}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def as_latex(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFKC", " ".join(text.split()))))


def _character(character: str) -> str:
    """One that those fonts lack, such as a Chinese one, is shown by its code point."""
    if character in _ESCAPES or " " <= character <= "~":
        return _ESCAPES.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
