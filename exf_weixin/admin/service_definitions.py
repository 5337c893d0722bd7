"""The service as each system describes it. Every path is escaped for its format, so that it stays text."""

import plistlib
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

_DESCRIPTION = "exf-weixin: your AI agents in WeChat"


class Service(NamedTuple):
    name: str
    python: str
    arguments: Sequence[str]
    environment: Mapping[str, str]  # nothing secret: these files are not private


def systemd_unit(service: Service) -> str:
    # The colon turns off the expansion of $NAME.
    command = (f":{service.python}", "-P", "-m", "exf_weixin", *service.arguments)
    environment = "".join(
        f"Environment={_systemd_word(f'{name}={value}')}\n" for name, value in service.environment.items()
    )
    return (
        f"[Unit]\nDescription={_DESCRIPTION}\n\n"
        f"[Service]\nExecStart={' '.join(map(_systemd_word, command))}\n{environment}"
        "Restart=on-failure\nRestartSec=10\nKillMode=mixed\nTimeoutStopSec=15\n\n"
        "[Install]\nWantedBy=default.target\n"
    )


def _systemd_word(word: str) -> str:
    if re.fullmatch(r"[\w/:=.,+-]+", word, re.ASCII):
        return word
    escaped = re.sub(r'[\x00-\x1f\x7f"\\]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return '"' + escaped.replace("%", "%%") + '"'


def launchd_agent(service: Service, error_log: str) -> str:
    definition = {
        "Label": service.name,
        "ProgramArguments": [service.python, "-P", "-m", "exf_weixin", *service.arguments],
        "EnvironmentVariables": dict(service.environment),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 10,
        "StandardErrorPath": error_log,
    }
    return plistlib.dumps(definition).decode()


def windows_task(service: Service, user: str) -> str:
    """A task cannot set variables, so they come from the file that the arguments name."""
    # Task Scheduler expands %NAME% and has no escape for it, so the arguments go as a Python literal without one.
    arguments = ascii(list(service.arguments)).replace("%", r"\x25")
    script = f"from exf_weixin.admin.supervisor import supervise; supervise({arguments})"
    sections: dict[str, object] = {
        "RegistrationInfo": {"Description": _DESCRIPTION},
        "Triggers": {"LogonTrigger": {"UserId": user}},
        "Principals": {"Principal": {"UserId": user, "LogonType": "InteractiveToken"}},
        "Settings": {
            "MultipleInstancesPolicy": "IgnoreNew",
            "DisallowStartIfOnBatteries": "false",
            "StopIfGoingOnBatteries": "false",
            "ExecutionTimeLimit": "PT0S",
            "Priority": "5",  # normal; a task otherwise runs below that
            "RestartOnFailure": {"Interval": "PT1M", "Count": "255"},
        },
        "Actions": {"Exec": {"Command": service.python, "Arguments": subprocess.list2cmdline(["-P", "-c", script])}},
    }
    task = _element("Task", sections)
    task.attrib = {"version": "1.2", "xmlns": "http://schemas.microsoft.com/windows/2004/02/mit/task"}
    ElementTree.indent(task)
    return ElementTree.tostring(task, encoding="unicode") + "\n"


def python_of(definition: str, system: str) -> str | None:
    """The interpreter that an installed definition starts. None if someone has rewritten it."""
    with suppress(ValueError, LookupError, TypeError, ExpatError, ElementTree.ParseError):
        if system == "launchd":
            return str(plistlib.loads(definition.encode())["ProgramArguments"][0])
        if system == "windows":
            return ElementTree.fromstring(definition).findtext(".//{*}Command")
        quoted, bare = re.findall(r'(?m)^ExecStart=(?:":([^"]*)"|:(\S*))', definition)[0]
        word = (quoted or bare).replace("%%", "%")
        return re.sub(r"\\x(..)", lambda found: chr(int(found[1], 16)), word)
    return None


def _element(tag: str, content: object) -> ElementTree.Element:
    element = ElementTree.Element(tag)
    if isinstance(content, dict):
        element.extend([_element(name, value) for name, value in content.items()])
    else:
        element.text = str(content)
    return element
