"""The one call of typst. A template is ours; whatever anybody else wrote reaches it only as data."""

import json
import tempfile
import unicodedata
from importlib.resources import files

import typst

from exf_weixin.documents.writers.outline import CHINESE
from exf_weixin.model.documents import CannotWrite, Hindrance

# Left to itself, typst may take Japanese shapes, or mix several fonts in a line.
_CHINESE_FAMILIES = (
    "PingFang SC",
    "Microsoft YaHei",
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Hiragino Sans GB",
    "Heiti SC",
    "DengXian",
    "SimHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Noto Serif CJK SC",
    "Songti SC",
    "SimSun",
)
_PREAMBLE = """
#let (data, fonts) = json(bytes(sys.inputs.given))
#set text(font: fonts.text, lang: "zh", region: "cn")
"""


def typeset(template_name: str, data: object) -> bytes:
    """A PDF. The template finds `data`, and `fonts` with `text`, `code` and `has_bold`. Raises CannotWrite."""
    fonts = typst.Fonts()
    installed = set(fonts.families())
    chinese = [family for family in _CHINESE_FAMILIES if family in installed][:1]
    chosen = {
        "text": [*chinese, "Libertinus Serif"],  # the two named here come with typst
        "code": ["DejaVu Sans Mono", *chinese],
        "has_bold": not chinese or any(font.family in chinese and font.weight >= 600 for font in fonts.fonts()),
    }
    characters = sorted(char for char in set(json.dumps(data, ensure_ascii=False)) if not char.isascii())
    if not _can_show(characters, fonts, chosen):
        has_chinese = _can_show(list(filter(CHINESE.match, characters)), fonts, chosen)
        raise CannotWrite(Hindrance.NO_FONT if has_chinese else Hindrance.NO_CHINESE_FONT)
    template = files("exf_weixin.documents.writers").joinpath(template_name).read_text(encoding="utf-8")
    return _compile(template, data, fonts, chosen)


def _can_show(characters: list[str], fonts: typst.Fonts, chosen: object) -> bool:
    """typst draws a box in silence for a character that no font has. Only for an archival PDF does it object."""
    try:
        _compile("#data", " ".join(filter(_is_drawn, characters)), fonts, chosen, archival=True)
    except typst.TypstError as error:
        return "could not be displayed" not in str(error)
    return True


def _is_drawn(character: str) -> bool:
    is_ink = unicodedata.category(character) not in ("Cc", "Cf", "Cs", "Zs", "Zl", "Zp")
    return is_ink and character not in "\ufe0e\ufe0f"  # these only choose an emoji's look


def _compile(template: str, data: object, fonts: typst.Fonts, chosen: object, *, archival: bool = False) -> bytes:
    with tempfile.TemporaryDirectory() as empty:
        pdf: bytes = typst.compile(  # type: ignore[type-var]  # its stub wants the source and root of one type
            (_PREAMBLE + template).encode(),
            root=empty,
            font_paths=fonts,
            sys_inputs={"given": json.dumps({"data": data, "fonts": chosen})},
            pdf_standards=["a-2b"] if archival else [],
            pdf_tags=False,
        )
    return pdf
