"""Files that are written for the phone."""

from exf_weixin.model.documents import MAX_SECONDS, MAX_WRITTEN_CHARS, Hindrance

TABLE_SHEET, NOTES_SHEET = "表格", "说明"
UNTITLED = "回答"
NOTHING_TO_EXPORT = "还没有可以导出的回答。先问一句，再发 /export。"
NOT_AN_ANSWER = "你引用的那条不是助手的回答，或者已经不再保存，所以没有导出。请引用一条回答，或者不带引用再发一次。"
NOT_EXPORTED = {
    Hindrance.EMPTY: "这条回答里没有文字，所以没有导出。",
    Hindrance.TOO_BIG: f"内容太多，没有导出（全文最多 {MAX_WRITTEN_CHARS // 10_000} 万字，Excel 的一格最多 3 万字）。"
    "请让助手分成几份。",
    Hindrance.TOO_SLOW: f"过了 {MAX_SECONDS} 秒还没做好，没有导出。请换一种格式，或者让助手分成几份。",
    Hindrance.NO_TABLE: "这条回答里没有表格，所以没有导出 Excel。可以先让助手整理成表格，或者发 /export word。",
    Hindrance.FAILED: "文件没有做成。请换一种格式再试。",
}
WORD_INSTEAD = {
    Hindrance.NO_CHINESE_FONT: "电脑上缺少中文字体，做成 PDF 会显示成方框，所以改发 Word 文件。",
    Hindrance.NO_FONT: "电脑上缺少其中一些字符（比如表情）的字体，做成 PDF 会显示成方框，所以改发 Word 文件。",
}
