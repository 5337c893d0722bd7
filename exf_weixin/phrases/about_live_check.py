"""The questions of `doctor --live`."""

YES, NO = "正常", "不正常"
_END = "——全文完"
SEES_THE_END = f"自检 1/4：上面那条长消息，能一直看到结尾的「{_END}」吗？"
SEES_THE_PICTURE = "自检 2/4：上面有一张二维码图片吗？不用扫它。"
FILE_NAME, FILE_TEXT = "自检.txt", "你好，文件正常。"
READS_THE_FILE = f"自检 3/4：打开上面的文件，里面写着「{FILE_TEXT}」吗？"
QUOTE_THIS, QUOTED = "自检 4/4：请长按这条消息，选「引用」，再回复 A。", "已引用"


def longest(chars: int) -> str:
    return ("这是一条用来自检的长消息，不用细看。" * chars)[: chars - len(_END)] + _END
