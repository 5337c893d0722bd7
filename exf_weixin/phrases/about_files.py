"""Files and quotes."""

from collections.abc import Sequence

from exf_weixin.base.text import excerpt
from exf_weixin.model import MAX_FILES_PER_TURN, Unreadable
from exf_weixin.phrases import code, hint
from exf_weixin.phrases.about_undo import some

UNREADABLE = {
    Unreadable.UNKNOWN_KIND: "这种消息（比如转发的文章、聊天记录）读不了。请把内容复制成文字，或者发截图、文件。",
    Unreadable.NO_TRANSCRIPT: "这条语音没有转出文字。请再说一次，或者打字。",
}
PICTURE, VIDEO, SOUND, FILE = "图片", "视频", "音频", "文件"
WHOLE_ANSWER_FILE = "完整内容.txt"
ENDING_CHARS = 300  # of an answer that comes as a file, shown in its bubble
SEE_FILE = "（内容较长，全文见随后的文件）"
NO_INBOX = "电脑上设置了不保存文件，所以这个附件没法交给助手。请把内容用文字发来。"
QUOTE_NEEDED = "找不到你引用的那条消息，所以什么都没做。请去掉引用再发一次，或者把内容复制过来。"
QUOTE_LEFT_OUT = "找不到你引用的那条消息，只把你的文字交给了助手。需要的话，请把内容复制过来。"
QUOTE_LOST_IN_DRAFT = "找不到你引用的那条消息，只攒下了你的文字。需要的话，请把内容复制过来。"
QUOTE_PART_LOST = "没认出你在引用里选中的是哪一段，助手会看到整条。要紧的话，请把那一段复制过来。"
QUOTE_UNRESOLVED = (
    "找不到你引用的那条消息，所以这条还没有执行。请把内容复制过来再发；如果想不带引用直接执行，请说「重试」。"
)


def files_waiting(names: Sequence[str]) -> str:
    which = f"「{excerpt(names[0], 40)}」" + (f"等 {len(names)} 个附件" if len(names) > 1 else "")
    return f"收到{which}。想怎么处理？30 分钟内发的下一条消息会带上附件。"


def file_too_large(name: str) -> str:
    return f"「{excerpt(name, 40)}」超过了 100 MiB 的上限，没法传送。请压缩或拆分后再试。"


def file_damaged(name: str) -> str:
    return (
        f"「{excerpt(name, 40)}」解密或校验没通过，没法交给助手。"
        "原样重发多半还是不行，请把它压缩成 zip，或者改动一下再发。"
    )


def file_not_fetched(name: str) -> str:
    return f"「{excerpt(name, 40)}」下载失败，没法交给助手。请重新发送。"


def waits_for_room(name: str) -> str:
    return (
        f"电脑的磁盘满了，存不下「{excerpt(name, 40)}」。清理出空间后，过几分钟会自动接着办，不用重发。"
        "带着它的消息和后面的消息都在等；不想等就说「停」。"
    )


def file_outside(name: str) -> str:
    return f"「{excerpt(name, 40)}」没有发送：只能发助手工作目录里的文件，连接器自己的数据也不能发。"


def file_hidden(path: str) -> str:
    return f"「{excerpt(path, 200)}」没有发送：隐藏文件里常有密钥。主人确实需要的话，可以用 /get 加完整路径来取。"


def file_has_key(path: str) -> str:
    return f"「{excerpt(path, 200)}」没有发送：里面有私钥。主人确实需要的话，可以用 /get 加完整路径来取。"


def file_has_key_name(path: str) -> str:
    return f"「{excerpt(path, 200)}」没有发送：看名字像是密钥文件。主人确实需要的话，可以用 /get 加完整路径来取。"


def file_not_stored(name: str, *, full: bool) -> str:
    which = f"「{excerpt(name, 40)}」" if name else "有个文件"
    why = (
        "电脑的磁盘空间不够。请清理后再试"
        if full
        else f"电脑上存不下它的副本。请在电脑上运行 {hint('doctor')} 查看原因"
    )
    return f"{which}没有发送：{why}。"


def file_out_of_reach(name: str, host: str) -> str:
    return f"「{excerpt(name, 40)}」没有发送：和电脑 {host} 的连接断了。等连得上了，发 /get 再取。"


def file_missing(name: str) -> str:
    return f"「{excerpt(name, 40)}」没有发送：找不到这个文件，或者读不了。请核对路径。"


def too_many_files(left_out: int) -> str:
    return f"（一轮最多发 {MAX_FILES_PER_TURN} 个文件或图片，还有 {left_out} 个没有发。可以让它打包成一个再发。）"


def not_sent_in_time(names: Sequence[str]) -> str:
    return f"（{some(names)} 没来得及发，还在原处。可以让它再发一次。）"


def tool_pictures(count: int, *, can_fetch: bool) -> str:
    most = f"前 {MAX_FILES_PER_TURN} 张" if count > MAX_FILES_PER_TURN else ""
    return f"（过程中有 {count} 张图片" + (f"，发 /get 取回{most}。）" if can_fetch else "。）")


def edited(count: int, *, can_see: bool) -> str:
    return f"（改了 {count} 个文件" + ("，发 /diff 查看。）" if can_see else "。）")


def thoughts(text: str) -> str:
    return f"思考过程：\n{text}"


def diffs(text: str) -> str:
    return f"改动：\n{code(text, 'diff')}"


# Lines inside the diff of a request. A line of the file itself always starts with +, - or a space.
OVERWRITES_UNREADABLE = "！这个位置读不了，看不出原来有什么；原有的内容会被覆盖。"
OVERWRITES_SPECIAL = "！这不是普通文件，而是目录、管道或设备。"


def overwrites_large(size: int) -> str:
    return f"！原有的内容会丢失：共 {size // 1024} KiB，太大，不显示。"


def overwrites_binary(size: int) -> str:
    return f"！原有的内容会丢失：是二进制数据，共 {size} 字节。"


def secret_lines_lost(count: int) -> str:
    lost = f"原有的 {count} 行会丢失" if count else "原有的行都保留"
    return f"！{lost}。这是隐藏文件或密钥，不显示原有内容。"


def after_a_gap(ending: str) -> str:
    return f"……\n\n{ending}"
