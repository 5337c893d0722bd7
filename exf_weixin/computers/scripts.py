"""The POSIX shell functions that each connection begins with. Nothing is installed on the other computer."""

import shlex
from collections.abc import Iterable

from exf_weixin.base.reaper import MARK

# Our processes are known by a variable, as they are on this computer.
_ENDING = r"""
exf_marked() {
    if [ -d /proc/self ]; then
        for file in $(grep -l -F "MARK=$1" /proc/[0-9]*/environ); do
            grep -q -F "MARK=${2:-none}" "$file" && continue
            grep -q -F "MARK=$1" "$file" || continue # it has ended since, as the first grep has
            file=${file#/proc/}; echo "${file%/environ}"
        done
    else
        ps -axEww -o pid= -o command= | while read -r pid line; do
            case $line in *"MARK=${2:-none}"*) ;; *"MARK=$1"*) echo "$pid" ;; esac
        done
    fi 2>/dev/null
}
exf_await() {
    for tenth in 1 2 3 4 5 6 7 8 9 10; do [ -n "$(exf_marked "$@")" ] || return 0; sleep 0.1; done
}
exf_end() {
    for signal in TERM KILL; do
        pids=$(exf_marked "$@")
        [ -n "$pids" ] || return 0
        for pid in $pids; do kill -s $signal -- "-$pid" "$pid"; done 2>/dev/null
        exf_await "$@"
    done
}
""".replace("MARK", MARK)

# Through a file, since startup files print things, and what they start can hold a pipe open.
_LOGIN = r"""
exf_login() {
    file=$(mktemp) && all=$(mktemp) && asking="env -0 >> '$all'; printenv PATH >> '$file'" &&
    for way in interactively from_input; do
        [ -s "$file" ] && break
        case $way in
            interactively) "${SHELL:-sh}" -l -i -c "$asking" & ;;
            from_input) echo "$asking" | "${SHELL:-sh}" -l & ;; # tcsh takes -l only alone
        esac
        pid=$!
        { sleep 4; kill -s KILL $pid; } &
        wait $pid
        kill $!
    done </dev/null >/dev/null 2>&1
    stat -c %f / >/dev/null 2>&1 && flavour=gnu || flavour=bsd
    printf '%s\000' "$HOME" "$(tail -n 1 "$file")" "$PATH" $flavour
    cat "$all"
    rm -f "$file" "$all"
}
"""

_FILES = r"""
exf_children() {
    for folder; do
        for path in "$folder"/*; do
            if [ -L "$path" ]; then kind=l; elif [ -e "$path" ]; then kind=; else continue; fi
            [ -d "$path" ] && kind=${kind}d
            printf '%s/%s\000' "$kind" "${path##*/}"
        done
        printf '//\000'
    done
}
exf_names() {
    for path in "$1"*; do [ -e "$path" ] && printf '%s\000' "${path##*/}"; done; :
}
exf_heads() {
    limit=$1 divider=$2; shift 2
    for path; do
        shift
        [ -f "$path" ] && [ -r "$path" ] || path=/dev/null
        set -- "$@" "$path" "$divider"
    done
    exec head -c "$limit" "$@"
}
exf_links() {
    for path; do readlink -n "$path"; printf '\000'; done
}
"""

MOVING = r"""
exf_move() {
    [ -z "$3" ] || chmod "$3" "$1" || exit
    [ -d "${2%/*}/" ] || mkdir -p "${2%/*}" || exit
    if [ -d "$2" ]; then if [ -L "$2" ]; then rm "$2"; else rmdir "$2"; fi || exit; fi
    mv -f "$1" "$2" || exit
}
"""

FUNCTIONS = _ENDING + _LOGIN + _FILES


def words(*values: object) -> str:
    return shlex.join(map(str, values))


def marked(script: str) -> str:
    """For steps that change files. Only a new program shows the mark, so a subshell could not be found and ended."""
    return words("exec", "sh", "-c", script)


def exports(variables: Iterable[tuple[str, str]]) -> str:
    return "".join(f"export {words(f'{name}={value}')}\n" for name, value in variables)


def exports_if_allowed(variables: Iterable[tuple[str, str]]) -> str:
    """A plain `export` of a name that the shell keeps for itself, such as UID, would end it."""
    return "".join(f"command export {words(f'{name}={value}')} 2>/dev/null\n" for name, value in variables)


def whole(script: str) -> bytes:
    """The shell reads all of it before it runs any. The empty lines are for a startup file that reads its input."""
    return encode("\n" * 20 + f"{{\n{script}\n}}\n")


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError("embedded null byte")
    return text.encode(errors="surrogateescape")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
