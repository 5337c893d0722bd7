"""What could not be read of a document."""

from collections.abc import Collection, Sequence

from exf_weixin.model.documents import MAX_CHARS, MAX_FILES_IN_ARCHIVE, MAX_SECONDS, Gap, Obstacle

OBSTACLES = {
    Obstacle.SCANNED: "这是扫描件，里面只有图片，没有文字。请先用 WPS 等软件识别文字（OCR）再发",
    Obstacle.EMPTY: "里面没有文字。如果内容是图片，请先识别成文字再发",
    Obstacle.DAMAGED: "文件已损坏或不完整。请确认它在电脑上能打开，另存一份再发",
    Obstacle.PASSWORD: "文件有密码保护。请去掉密码再发",
    Obstacle.TOO_BIG: "展开后太大，超过了内存上限。请只发需要的部分",
    Obstacle.TOO_SLOW: f"内容太大或太复杂，{MAX_SECONDS} 秒内没读完。请只发需要的部分",
    Obstacle.OLD_FORMAT: "这是旧版格式，里面的内容可能会读错。请另存为 .docx、.xlsx 或 .pptx 再发",
    Obstacle.NESTED_ARCHIVE: "压缩包里套着压缩包。请先解压，再发里面的文件",
    Obstacle.TOO_MANY_FILES: f"压缩包里的文件超过了 {MAX_FILES_IN_ARCHIVE} 个。请只发需要的文件",
    Obstacle.ENCODING: "认不出它的文字编码。请另存为 UTF-8 再发",
    Obstacle.MISSING: "电脑上已经找不到这个文件。请重新发送",
    Obstacle.UNSUPPORTED: "模型只能读 PDF、Word、Excel、PPT、电子书、网页、CSV、文本文件，以及装着它们的 .zip",
}
_GAPS = {
    Gap.PICTURES: "图片、图表和嵌入的对象，模型看不到",
    Gap.HIDDEN_TEXT: "隐藏的文字没有交给模型",
    Gap.HIDDEN_SHEETS: "隐藏的工作表没有交给模型",
    Gap.HIDDEN_CELLS: "隐藏或被筛选掉的行、列没有交给模型",
    Gap.HIDDEN_SLIDES: "隐藏的幻灯片没有交给模型",
    Gap.HIDDEN_FILES: "以“.”开头的隐藏文件没有交给模型",
    Gap.STRUCK_CELLS: "划掉的单元格没有交给模型",
    Gap.UNSAVED_FORMULAS: "有些公式没有保存结果，模型只能看到公式。用 Excel 或 WPS 打开再保存一次就好",
    Gap.CELL_COMMENTS: "单元格的批注没有读",
    Gap.FRACTIONS_OF_SECONDS: "时间只读到了整秒。需要更精确的话，请另存为 .xlsx 再发",
    Gap.CHARACTERS: "有些字或符号认不出来",
}
_NAMES_SHOWN = 5

# These are for the model, inside the text of a document.
PICTURE = "[图片]"
MERGED_WITH_ABOVE = "[与上格合并]"
HEADER, FOOTER, COMMENT, TEXT_BOX = "[页眉]", "[页脚]", "[批注]", "[文本框]"
FORM_VALUES = "[表单里填写的内容]"
PICTURE_PAGE = "[这一页是图片，内容没有读到]"
PDF_LAYOUT = "[文字按页面上的位置排列：表格的列只是大致对齐，分栏的文字左右并排]"


def cannot_read(name: str, obstacle: Obstacle) -> str:
    return f"读不了「{name}」：{OBSTACLES[obstacle]}。"


def picture_pages(name: str, count: int) -> str:
    return f"「{name}」有 {count} 页是图片或扫描件，模型看不到图里的内容。"


def past_the_limit(name: str) -> str:
    return f"「{name}」太长，只读了开头的 {MAX_CHARS // 10_000} 万字（上限 {MAX_CHARS:,} 字）。"


def lacks(name: str, gaps: Collection[Gap]) -> str:
    return f"「{name}」：{'；'.join(words for gap, words in _GAPS.items() if gap in gaps)}。"


def skipped(archive: str, names: Sequence[str], obstacle: Obstacle) -> str:
    more = f"等 {len(names)} 个文件" if len(names) > _NAMES_SHOWN else ""
    listed = "".join(f"「{name}」" for name in names[:_NAMES_SHOWN])
    return f"读不了「{archive}」里的{listed}{more}：{OBSTACLES[obstacle]}。"


def archived_file(name: str) -> str:
    return f"[文件：{name}]"


def unread_file(name: str) -> str:
    return f"[文件：{name}，内容没有读到]"
