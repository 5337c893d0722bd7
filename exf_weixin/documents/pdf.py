"""The text of a PDF, page by page, laid out as on the page. Never give anydoc a PDF: it drops cells without a word."""

import re
import textwrap
from collections.abc import Iterator

import pypdfium2
from liteparse import LiteParse
from liteparse.types import FormField, ParsedPage

from exf_weixin.documents import pdf_marks
from exf_weixin.documents.findings import Findings
from exf_weixin.model.documents import CannotRead, Gap, Obstacle
from exf_weixin.phrases import about_documents, for_agents

_WATERMARK_CHARS = 30  # scanner apps put a few words of their own on every page
_FOOTER_CHARS = 120  # and a picture that fills the page can have a whole line under it
_PAGES_AT_ONCE = 10
_LABEL_POINTS = 20  # how far from a button its label may be
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u06ff]{3}")
_COMMENTS = ("text", "freetext", "highlight", "underline", "strikeout", "caret")


def lines(data: bytes, found: Findings) -> Iterator[str]:
    try:  # a PDF that only forbids printing or editing has an empty password, which is tried
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise CannotRead(Obstacle.PASSWORD if locked else Obstacle.DAMAGED) from None
    has_text = layout_explained = False
    footers: set[str] = set()
    for page in _pages(data, len(document)):
        text = pdf_marks.marked_text(page, document[page.page_num - 1], _reads_better_as_written(page))
        text = textwrap.dedent("\n".join(line.rstrip() for line in text.splitlines() if line.strip()))
        text = "\n".join(filter(None, (text, *_written_on(page))))
        if not layout_explained and re.search(r"\S {3,}\S", text):
            layout_explained = True
            yield about_documents.PDF_LAYOUT
        words = "".join(text.split())
        if _is_picture(page, len(words), found):
            found.picture_pages += 1
            footers.add(re.sub(r"\d", "", words))
            text = f"{about_documents.PICTURE_PAGE}\n{text}".strip()
            has_text |= bool(words) and not _is_covered(page)
        else:
            has_text |= bool(words)
        if text:
            yield f"{for_agents.page(page.page_num)}\n{text}"
    if found.picture_pages and not has_text and len("".join(footers)) < _FOOTER_CHARS:
        raise CannotRead(Obstacle.SCANNED)


def _pages(data: bytes, count: int) -> Iterator[ParsedPage]:
    parser = LiteParse(
        ocr_enabled=False,  # it would download a model
        quiet=True,
        output_format="text",  # its Markdown merges columns
        max_pages=count,
        num_workers=1,
        keep_headers_footers=True,
        preserve_very_small_text=True,
        include_complexity=True,
        extract_form_fields=True,
        extract_annotations=True,
        extract_vector_graphics=True,
    )
    for batch in parser.parse_batches(data, _PAGES_AT_ONCE):
        yield from batch.result.pages


def _reads_better_as_written(page: ParsedPage) -> bool:
    """Laid out, columns of prose would be side by side, and Arabic or Hebrew backwards."""
    if _RIGHT_TO_LEFT.search(page.text):
        return True
    layout = page.complexity.layout if page.complexity else None
    if not layout or layout.column_count < 2 or layout.ruled_table_count or layout.text_table_run_count:
        return False
    return sum(map(str.isdigit, page.text)) < sum(map(str.isalpha, page.text)) / 20  # or it may be a table after all


def _is_covered(page: ParsedPage) -> bool:
    return bool(page.complexity and (page.complexity.full_page_image or page.complexity.image_coverage > 0.5))


def _is_picture(page: ParsedPage, chars: int, found: Findings) -> bool:
    """Also notes what else of the page cannot be read."""
    if (stats := page.complexity) is None:
        return False
    has_pictures = stats.image_block_count > 0 or stats.full_page_image
    drawn = not chars and bool(page.vector_graphics and any(shape.has_curve for shape in page.vector_graphics.shapes))
    if drawn or (has_pictures and chars < (_FOOTER_CHARS if _is_covered(page) else _WATERMARK_CHARS)):
        return True
    if has_pictures:
        found.gaps.add(Gap.PICTURES)
    if stats.is_garbled:
        found.gaps.add(Gap.CHARACTERS)
    return False


def _written_on(page: ParsedPage) -> Iterator[str]:
    """A form's values, and comments."""
    values = []
    for field in page.form_fields or ():
        name = field.alternate_name or field.name or ""
        if field.type in ("checkbox", "radio"):
            choice = _choice(field, page) if field.type == "radio" else ""
            values.append(f"{'☑' if field.checked else '☐'} {name}{choice}")
        elif value := "、".join(field.selected_options) or field.value:
            values.append(f"{name}：{value}")
    if values:
        yield from (about_documents.FORM_VALUES, *values)
    for note in page.annotations or ():
        if note.contents and note.subtype.lower() in _COMMENTS:
            yield f"{about_documents.COMMENT} {note.contents}"


def _choice(button: FormField, page: ParsedPage) -> str:
    """The buttons of a group share one name. Their own values, and the words beside them, tell them apart."""
    choice = f" {button.export_value}" if button.export_value else f" #{(button.control_index or 0) + 1}"
    if (box := button.rect) is None:
        return choice
    middle = box.y + box.height / 2
    in_line = [item for item in page.text_items if item.y <= middle <= item.y + item.height and item.text.strip()]
    group = [field.rect for field in page.form_fields or () if field.name == button.name and field.rect]
    last = max(other.x + other.width for other in group if other.y <= middle <= other.y + other.height)
    after = [item for item in in_line if -box.width / 2 < item.x - box.x - box.width < _LABEL_POINTS]
    # If nothing follows the last button, the labels stand before their buttons, and this one is the next button's.
    if after and any(-box.width / 2 < item.x - last < _LABEL_POINTS for item in in_line):
        return f"{choice}：{min(after, key=lambda item: item.x).text.strip()}"
    return choice
