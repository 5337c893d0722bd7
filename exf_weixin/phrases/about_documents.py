"""What could not be read of a document."""

from exf_weixin.model.documents import MAX_CHARS, MAX_SECONDS, Obstacle

OBSTACLES = {
    Obstacle.SCANNED: "这是扫描件，里面只有图片，没有文字。请先用 WPS 等软件识别文字（OCR）再发",
    Obstacle.EMPTY: "里面没有文字。如果内容是图片，请先识别成文字再发",
    Obstacle.DAMAGED: "文件已损坏或不完整。请确认它在电脑上能打开，另存一份再发",
    Obstacle.PASSWORD: "文件有密码保护。请去掉密码再发",
    Obstacle.TOO_BIG: "展开后太大，超过了内存上限。请只发需要的部分",
    Obstacle.TOO_SLOW: f"内容太大或太复杂，{MAX_SECONDS} 秒内没读完。请只发需要的部分",
    Obstacle.OLD_WORD: "这是旧版 Word 格式。请另存为 .docx 或 PDF 再发",
    Obstacle.ENCODING: "认不出它的文字编码。请另存为 UTF-8 再发",
    Obstacle.MISSING: "电脑上已经找不到这个文件。请重新发送",
    Obstacle.UNSUPPORTED: "模型只能读 PDF、Word、Excel、CSV 和文本文件",
}


def cannot_read(name: str, obstacle: Obstacle) -> str:
    return f"读不了「{name}」：{OBSTACLES[obstacle]}。"


def picture_pages(name: str, count: int) -> str:
    return f"「{name}」有 {count} 页是图片或扫描件，模型看不到图里的内容。"


def past_the_limit(name: str) -> str:
    return f"「{name}」太长，只读了开头的 {MAX_CHARS // 10_000} 万字（上限 {MAX_CHARS:,} 字）。"
