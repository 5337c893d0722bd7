"""What plain text would lose of a character's look: that it is raised, lowered, struck out or a symbol.

The libraries drop these. So a reader puts marks into the text before a library sees it, and `resolved` spells them out.
"""

import re

# Unicode keeps these out of documents, for a program's own use.
RAISED, LOWERED, CHINESE_NUMBER, STRUCK, END = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3", "\ufdd4"
UNKNOWN = "\ufffd"
BY_VERTICAL_ALIGNMENT = {"superscript": RAISED, "subscript": LOWERED}  # as Word and Excel name it
_ANY = f"[{RAISED}-{END}]"
_SMALL = {
    RAISED: dict(zip("0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ", strict=True)),
    LOWERED: dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True)),
}
_CLEAR_AS_IT_IS = re.compile(r"st|nd|rd|th|[\W_]*|\[.*\]|[⁰¹²³⁴-₉]+")  # 1st, ®, [3]
_SYMBOLS = {
    "wingdings": dict(
        zip(b"\xfe\xfd\x78\xa8\x6f\x70\x71\x72\xfc\xfb\x6c\x6e\xa1\xa4\xa7\xe0", "☑☒☒☐☐☐☐☐✓✗●■○◉▪→", strict=True)
    ),
    "wingdings2": dict(zip(b"\x52\x51\x53\x54\xa3\x2a\x50\x4f\xa2\x98\x99", "☑☒☒☒☐☐✓✗■●○", strict=True)),
    "symbol": {
        **{code: chr(code) for code in b" !#%&()+,-./0123456789:;<=>?[]"},
        **dict(zip(b"abgdezhqiklmnxoprstufcywDSWP", "αβγδεζηθικλμνξοπρστυφχψωΔΣΩΠ", strict=True)),
        **dict(zip(b"\xa3\xb3\xb1\xb4\xb8\xb0\xbb\xb9\xa5\xd6\xae\xb7\x7e", "≤≥±×÷°≈≠∞√→•~", strict=True)),
    },
}
_PRIVATE_SYMBOL = re.compile("[\uf020-\uf0ff]")


def marked(text: str, mark: str) -> str:
    return f"{mark}{text}{END}" if mark and text else text


def small(char: str, mark: str) -> str | None:
    """The raised or lowered form of a character, if it has one."""
    return _SMALL[mark].get(char)


def symbol(font: str, code: int) -> str:
    return _symbols_of(font).get(code & 0xFF, UNKNOWN) if code < 0x100 or code >> 8 == 0xF0 else chr(code)


def is_symbol_font(font: str) -> bool:
    return bool(_symbols_of(font))


def in_font(text: str, font: str) -> str:
    """A symbol font draws its own pictures for ordinary letters: in Wingdings 2, R is a ticked box."""
    if not _symbols_of(font):
        return text
    return "".join(char if char.isspace() else symbol(font, ord(char)) for char in text)


def resolved(text: str) -> str:
    for mark in (RAISED, LOWERED, STRUCK):  # an editor can split one word into several runs
        text = re.sub(f"(?:{mark}[^{RAISED}-{END}]*{END}){{2,}}", _joined, text)
    for _ in range(2):  # a power inside struck text
        text = re.sub(f"([{RAISED}-{STRUCK}])([^{RAISED}-{END}]*){END}", _spelled_out, text)
    # For symbols whose font is not known. In Wingdings itself, R is a sun, which nobody uses.
    font = "wingdings2" if "\uf052" in text else "wingdings"
    return _PRIVATE_SYMBOL.sub(lambda found: symbol(font, ord(found[0])), re.sub(_ANY, "", text))


def _symbols_of(font: str) -> dict[int, str]:
    return _SYMBOLS.get(font.lower().replace(" ", ""), {})


def _joined(runs: re.Match[str]) -> str:
    return marked(re.sub(_ANY, "", runs[0]), runs[0][0])


def _spelled_out(found: re.Match[str]) -> str:
    mark, text = found.groups()
    if not (words := text.strip()):
        return text
    if mark == STRUCK:
        spelled = f"~~{words}~~"
    elif mark == CHINESE_NUMBER:
        spelled = _in_chinese(int(words)) if words.isdecimal() else words
    elif all(char in _SMALL[mark] for char in words):
        spelled = "".join(_SMALL[mark][char] for char in words)
    else:
        spelled = words if _CLEAR_AS_IT_IS.fullmatch(words) else f"{'^' if mark == RAISED else '_'}({words})"
    return text.replace(words, spelled)


def _in_chinese(number: int) -> str:
    if not 0 < number < 10_000:
        return str(number)
    places = zip(f"{number:04}", ("千", "百", "十", ""), strict=True)
    spoken = "".join("零" if digit == "0" else "零一二三四五六七八九"[int(digit)] + unit for digit, unit in places)
    return re.sub("^一十", "十", re.sub("零+", "零", spoken).strip("零"))
