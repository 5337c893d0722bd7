"""Keeps keys and tokens out of what is shown. Mask before clipping: half a token no longer looks like one."""

import re
from collections.abc import Iterable

from exf_weixin.base.key_parts import stretches_of, without_key_lines
from exf_weixin.base.text import excerpt

MASK = "***"
PRIVATE_KEY = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY-"
# Code that handles keys has the first line of one alone in quotes. It holds no key unless it has a key's lines too.
QUOTED_ALONE, KEY_LINE = r"-----[\"'`]", r"[A-Za-z0-9+/]{48}"
_ONLY_MENTIONED = rf"{QUOTED_ALONE}(?!.{{0,1000}}?{KEY_LINE})"
_KEY_BEGINS = rf"(?:{PRIVATE_KEY})(?!{_ONLY_MENTIONED})"
_WHOLE_KEY = rf"(?s){_KEY_BEGINS}(?:(?<=KEY-)\w+|(?:(?!{PRIVATE_KEY}).)*?(?:-----END [A-Z0-9 ]*-----|Private-MAC: \w+))"
# Lines clipped at the side are too short for KEY_LINE, but in Base64 a DER or OpenSSH key always begins alike.
_ANY_KEY = rf"(?s){_KEY_BEGINS}|(?:{PRIVATE_KEY}).{{0,200}}?(?:M[C-I]|b3)[A-Za-z0-9+/]{{22}}"
# Where a key is cut off, as by `head` or `grep`, what follows its lines is other output, and stays.
_LINE_OF_A_KEY = r"[-+ \t]*+(?:[\w+/=*-]*+|(?:Proc-Type|DEK-Info|Version|Comment|Encryption|\w+-Lines): [^\n]*)\r?"
_CUT_KEY = rf"(?ms){_KEY_BEGINS}[^\n]*(?:\n{_LINE_OF_A_KEY}$)*"

_PASSWORD = r"pass(?:word|wd|phrase)|(?<![a-z])pass|(?<=[_-])pwd|secret|密码|口令"
# Not a primary key or a cache key, which are also what Azure calls its secrets.
_OTHER_KEYS = "".join(rf"(?<!{kind})(?<!{kind}[_-])" for kind in ("foreign", "sort", "partition"))
_NAME = rf"(?i:{_PASSWORD}|{_OTHER_KEYS}key|token|credentials?|auth|密钥|秘钥|令牌)"
_VARIABLE = r"\b[A-Z0-9_]{0,40}(?:API_?KEY|(?:ACCESS|SECRET|PRIVATE|APP)_KEY|TOKEN|SECRET|PASSWORD)"
_SURE_NAME = rf"(?i:{_PASSWORD}|(?:api|access|secret|private)[_-]?key)"
_TYPE = r": *[\w.|&\[\] ]{1,40}"
_ASSIGNED = rf"(?:{_SURE_NAME}|(?i:token))(?:{_TYPE}=|[\"']? *[:=]) *"
# The value that code falls back on when a variable is not set comes after this.
_FALLBACK = (
    r"(?:[\w.]{0,20}(?i:env|environ\.get|env\.fetch)\([\"']\w+[\"'], *(?:default=)?|process\.env\.\w+ *(?:\|\||\?\?) *)"
)
_QUOTE = r"\\?[\"']"
_WORD = r"[\w+/=%.~!@#^*$-]"
_ARGUMENT = r"(?![$-])(?:\"[^\"$\n]+\"|'[^'\n]+'|[^\s\"'&;|]+)"
# Where code has a secret's name, these follow it: a type, a truth value, or the place that it is read from.
_CODE = (
    r"(?:string|boolean|number|undefined|[Tt]rue|[Ff]alse|Uint8Array|u?int(?:8|16|32|64)(?:_t)?"
    r"|(?:[a-z\d]{1,12}\.)?[A-Z][A-Za-z\d]{0,20}(?:Public|Private)Key|(?:process|import\.meta)\.env\.[A-Z_\d]{1,80}"
    r"|(?:self|this|req\.body|config|settings|options|args|user|form)\.\w{0,40}(?i:password|secret|key|token))"
    rf"(?!{_WORD})(?=[\s,;)]|$)"
)
_ISSUED = (
    r"(?:sk|rk|gh[pousr]|xox[a-z]|xapp)[-_](?=[\w.-]{0,80}[\dA-Z*]|[\w-]{20}|(?<=-))[\w*.-]{6,}",
    r"(?:github_pat_|glpat-|pypi-AgE|AIza|ya29\.|xai-|tvly-|whsec_)[\w.-]{16,}",
    r"(?:hf_|npm_|gsk_|AKID|LTAI|AKLT)[A-Za-z0-9]{16,}",
    r"A[KS]IA[A-Z0-9]{16}",
    r"eyJ[\w-]{8,500}+\.[\w-]{8,}+\.[\w-]*",  # a JSON web token
    r"[0-9a-f]{32}\.[A-Za-z0-9]{16}\b",  # Zhipu
    r"(?:bot)?\d{8,10}:AA[\w-]{30,}",  # Telegram
)
# The group `before` stays, and the rest of each match goes. They are compiled on first use.
_SECRETS = (
    rf"(?P<before>(?<!\w)|(?<=\\n))(?:{'|'.join(_ISSUED)})",
    r"(?P<before>\b(?:Bearer|bearer(?= \S{0,80}\d)) +)(?![$<{]|(?:tokens?|authentication)\b)[^\s\"'`]{6,}",
    rf"(?i)(?P<before>authorization(?:{_QUOTE})?[:=] *(?:{_QUOTE})?(?:basic|token|bearer) +)(?![$<{{]){_WORD}+",
    r"(?i)(?P<before>\bcookie: *)[\w.-]+=[^\"'\n]+",
    r"(?P<before>://)(?!git@)[^\s/@]+(?:@[^\s/@\"']+)*(?=@)",  # up to the last @, since a password may have one
    r"(?P<before>\w:)[^\s\"':]{1,200}(?=@tcp\()",
    rf"(?i)(?P<before>\b(?:x-[\w-]{{0,30}}(?:key|token)|api-key|private-token): *)(?![$<{{]){_WORD}{{12,}}",
    r"(?P<before>hooks\.slack\.com/services/|/bot/v2/hook/|/api/webhooks/|sctapi\.ftqq\.com/|api\.day\.app/)[\w/-]+",
    # On a command line.
    rf"(?P<before>(?<!\S)--(?:[\w-]{{0,40}}-|api)?{_NAME}[ =]){_ARGUMENT}",
    rf"(?P<before>\bcurl\b[^\n]{{0,300}}? (?:-u|--user) ?[\"']?[^\s:]{{0,80}}:){_ARGUMENT}",
    rf"(?P<before>\b(?:mysql\w*|mariadb)\b[^\n]{{0,300}}? -p|\bsshpass -p ?){_ARGUMENT}",
    rf"(?P<before>\bdocker login\b[^\n]{{0,300}}? -p |\bredis-cli\b[^\n]{{0,300}}? -a ){_ARGUMENT}",
    rf"(?P<before>(?:KEY|(?<!MAX_)TOKEN|SECRET|PASS(?:WORD|WD)?|_PWD)=|MAX_TOKEN=(?!\d+\b))"
    rf"(?!{_CODE}){_ARGUMENT}",
    r"(?i)(?P<before>[?&][\w-]{0,40}(?:key|token|secret|password|signature|sig)=)[\w%.~+/=-]{6,}",
    rf"(?P<before>\b(?:ENV|setx|setenv) +{_VARIABLE} +|\bconfigure set \S{{0,60}}(?:_key|_token) +){_ARGUMENT}",
    rf"(?P<before>\bgh secret set\b[^\n]{{0,300}}? (?:--body|-b)[ =]){_ARGUMENT}",
    rf"(?P<before>\becho +){_ARGUMENT}(?= *\| *(?:sudo -S|[^\n|]{{0,300}}--password-stdin))",
    # In the files of a project.
    rf"(?P<before>{_VARIABLE}[\"'](?:\] *=|,) *[\"'])(?![$<{{]|[A-Z_]+[\"'])[^\s\"']{{6,}}(?=[\"'])",
    rf"(?P<before>\bname: {_VARIABLE}\r?\n[+ -]* value: ){_ARGUMENT}",
    rf"(?i)(?P<before><[\w.-]{{0,40}}(?:{_PASSWORD}|api-?key|token)>)(?![$<{{])[^\s<]{{4,}}(?=</)",
    r"(?i)(?P<before>; ?(?:pwd|password|accountkey)=)(?![$<{])[^\s;\"']+",
    rf"(?m)(?P<before>^[+ -]?[\w-]+\.[\w.-]{{0,80}}(?i:password|secret)=)(?!\$){_WORD}+(?=\r?$)",
    # Under a name that says what it is. Code also has such names, but their values are calls and plain words.
    rf"(?P<before>{_SURE_NAME}(?:{_QUOTE})? *(?::|=>?|:=) *{_QUOTE})"
    r"(?![$<{])[^\s\"'\\\u3000-\uffff]{4,}(?=\\?[\"'])",
    rf"(?P<before>(?:{_NAME}|(?i:authorization))(?:{_QUOTE})?(?: *(?::=|=>|[:=]|：|是) *|(?<=[Tt]oken) )(?:{_QUOTE})?)"
    rf"(?!\$|{_CODE})(?={_WORD}{{0,80}}\d)(?!\d{{1,7}}\b){_WORD}{{6,}}+(?![(\[])",
    rf"(?m)(?P<before>(?i:{_PASSWORD})(?:: |=|：))(?!\$|-----BEGIN |{_CODE}|[A-Z][\w.]*(?:\s|$))"
    rf"{_WORD}{{6,}}+(?=\s|$)",
    rf"(?P<before>{_ASSIGNED}{_FALLBACK}[\"'])(?!\d{{1,7}}[\"'])[^\s\"']{{4,}}(?=[\"'])",
)
# A form's label, such as "Enter your password", has the name of a secret too.
_LABEL = r"(?=[A-Z])(?![^\"'\n]{0,200}\d)[^\"'\n]{0,200}?(?i:password|api key)"
_LOOSER_SECRETS = (
    # With a type between the name and the value. Under a vaguer name, the value needs a digit.
    rf"(?P<before>{_SURE_NAME}{_TYPE}= *[\"']|{_NAME}{_TYPE}= *[\"'](?=[^\s\"']{{0,80}}\d))"
    r"(?![$<{])[^\s\"'\\\u3000-\uffff]{4,}(?=[\"'])",
    # All that is in the quotes, spaces too. An earlier rule may have taken the first word.
    rf"(?P<before>{_SURE_NAME}(?:{_TYPE}=|(?:{_QUOTE})?\]? *(?::=|=>|[:=])) *{_FALLBACK}?(?P<quote>{_QUOTE}))"
    rf"(?=[\w*!@#^])(?!{_LABEL})(?:(?!(?P=quote))\\?+[^\n\u3000-\uffff]){{8,200}}+(?=(?P=quote))",
    # Google hands out a password for mail in four groups, and people paste it so.
    rf"(?P<before>{_ASSIGNED})(?:[a-z]{{4}}|\*\*\*)(?: [a-z]{{4}}){{3}}(?! ?\w)",
    # A diff by words sets the old and the new value side by side.
    rf"(?P<before>{_ASSIGNED})(?:\[-.{{1,500}}?-\]|\{{\+.{{1,500}}?\+\}})+",
    rf"(?P<before>{_ASSIGNED})(?:\"[^\s\"]+\",?|'[^\s']+',?){{2}}(?!\s*[:=])",
)


def mask(text: str, known: Iterable[str | None] = ()) -> str:
    """`text` without private keys, tokens and passwords, as far as their looks or `known` give them away."""
    for secret in sorted(filter(None, known), key=len, reverse=True):
        text = text.replace(secret, MASK)
    text = re.sub(_WHOLE_KEY, MASK, text, flags=re.ASCII)
    # Keys are looked for first and their lines masked last, since any rule may take what another secret is known by.
    has_cut_key = bool(re.search(_ANY_KEY, text, flags=re.ASCII))
    return "".join(_masked(each, has_key_lines=has_cut_key or is_key) for each, is_key in stretches_of(text, MASK))


def _masked(text: str, *, has_key_lines: bool) -> str:
    text = _without(_LOOSER_SECRETS, re.sub(_CUT_KEY, MASK, _without(_SECRETS, text), flags=re.ASCII))
    return without_key_lines(text, MASK) if has_key_lines else text


def _without(patterns: Iterable[str], text: str) -> str:
    for pattern in patterns:
        # ASCII, so that a key is also found between Chinese words.
        text = re.sub(pattern, rf"\g<before>{MASK}", text, flags=re.ASCII)
    return text


def masked_excerpt(text: str, limit: int = 30) -> str:
    return excerpt(mask(text[: limit * 20 + 10_000]), limit)
