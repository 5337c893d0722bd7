"""Against a real sshd: the user's shell and configuration, and networks that fail."""

import shutil
import socket
import subprocess
import time
import uuid
from contextlib import contextmanager

import pytest

from exf_weixin.base.errors import Cause
from exf_weixin.base.reaper import MARK
from exf_weixin.computers import scripts, ssh
from exf_weixin.computers.connection import Connection, Stale
from exf_weixin.computers.places import workspace_at
from exf_weixin.computers.workspace import Move
from tests.support.bridge import alive, until
from tests.support.kit import script

pytestmark = pytest.mark.slow


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new, 1))


def there(box, tmp_path, host="box"):
    return workspace_at(tmp_path / "connector", host, str(box.directory))


@pytest.mark.parametrize(
    ("shell", "startup", "line"),
    [
        ("bash", ".profile", "case $- in *i*) PATH=$HOME/bin:$PATH ;; esac"),
        ("dash", ".profile", "PATH=$HOME/bin:$PATH"),
        ("zsh", ".zshrc", "PATH=$HOME/bin:$PATH"),
        ("fish", ".config/fish/config.fish", "status is-interactive; and set PATH $HOME/bin $PATH"),
        ("tcsh", ".tcshrc", "if ($?prompt) setenv PATH $HOME/bin:$PATH"),
    ],
)
def test_a_program_is_found_on_the_login_path_of_a_noisy_shell(box, tmp_path, shell, startup, line):
    edit(box.files / "passwd", "/bin/bash", shutil.which(shell) or pytest.skip(f"needs {shell}"))
    box.run(f"""cd; mkdir -p bin .config/fish; printf '#!/bin/sh\\necho "$1"' > bin/mine; chmod +x bin/mine
        printf '%s\\n' 'printf Welcome' '{line}' > {startup}; echo 'printf Hello; read answer' > .bashrc""")
    assert there(box, tmp_path).run(["mine", "a 'b' !c $d\n中"], 10).output.decode() == "a 'b' !c $d\n中\n"


@pytest.mark.parametrize(
    "cause", [Cause.HOST_KEY_UNKNOWN, Cause.HOST_KEY_CHANGED, Cause.HOST_REFUSES_KEY, Cause.HOST_UNREACHABLE]
)
def test_each_obstacle_is_named_and_a_lax_configuration_accepts_no_key(box, tmp_path, monkeypatch, cause):
    files = box.files
    edit(files / "ssh_config", "Host *", "Host *\nStrictHostKeyChecking no")
    if cause is Cause.HOST_KEY_UNKNOWN:
        (files / "known_hosts").write_text("")
    if cause is Cause.HOST_KEY_CHANGED:
        (files / "known_hosts").write_text(f"[127.0.0.1]:{box.port} {(files / 'user.pub').read_text()}")
    if cause is Cause.HOST_REFUSES_KEY:
        subprocess.run(["ssh-keygen", "-qp", "-P", "", "-N", "a passphrase", "-f", files / "user"], check=True)
    known = (files / "known_hosts").read_text()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        if cause is Cause.HOST_UNREACHABLE:
            monkeypatch.setattr(ssh, "CONNECT_SECONDS", 1)
            edit(files / "ssh_config", f"Port {box.port}", f"Port {silent.getsockname()[1]}")
        with pytest.raises(ssh.HostError, match="box") as raised:
            there(box, tmp_path).look(["."])
    assert raised.value.cause is cause and (files / "known_hosts").read_text() == known


def test_a_jump_host_is_held_to_the_same_rules(box, tmp_path):
    hosts = "Host far\nProxyJump hop,box\nHost hop\nHostKeyAlias hop\nStrictHostKeyChecking no\nHost far hop box"
    edit(box.files / "ssh_config", "Host box", hosts)
    with pytest.raises(ssh.HostError) as raised:
        there(box, tmp_path, "far").look(["."])
    assert raised.value.cause is Cause.HOST_KEY_UNKNOWN
    edit(box.files / "known_hosts", "[", "hop,[")
    assert there(box, tmp_path, "far").look(["."]) != [None]


def test_no_variable_of_ours_goes_there(bridge, box):
    edit(box.files / "ssh_config", "Host *", "Host *\nSendEnv *")
    edit(box.files / "sshd_config", "PidFile none", "PidFile none\nAcceptEnv *")
    box.stop(), box.start()
    bridge.env["SHOP_TOKEN"] = "ours"
    body = "import os; speak(session, f\"{os.getenv('SHOP_TOKEN')} {os.getenv('OWN')}\")"
    script(bridge, body, host="box", cwd="~/api", env={"OWN": "it's $own"})
    bridge.start()
    assert "None it's $own" in bridge.exchange("@dev hi")


@contextmanager
def network_namespace():
    with subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; cat"], stdin=-1, stdout=-1) as holder:
        if not (shutil.which("ip") and holder.stdout.readline()):
            pytest.skip("needs ip and a network namespace")
        yield holder.pid


def ip(namespace, *commands):
    argv = ["nsenter", "--net", f"--target={namespace}", "ip", "-batch", "-"]
    subprocess.run(argv, input="\n".join(commands), text=True, check=True)


def test_after_a_silent_loss_the_old_agent_is_ended_before_the_retry(bridge, box, monkeypatch):
    """Our ssh and the server each have a network of their own, and a cable between them."""
    body = """
        if Path("pid").exists():
            status = Path(f"/proc/{Path('pid').read_text()}/status")
            return speak(session, "twice at once" if status.exists() and "sleeping" in status.read_text() else "alone")
        Path("pid").write_text(str(subprocess.Popen(["sleep", "100"], start_new_session=True).pid))
        time.sleep(100)
    """
    script(bridge, body, host="box", cwd="~/api", snapshots=False)
    with network_namespace() as near, network_namespace() as far:
        ip(near, f"link add near type veth peer far netns {far}", "addr add 192.0.2.2/24 dev near", "link set near up")
        ip(far, "addr add 192.0.2.1/24 dev far", "link set far up")
        for name in ("sshd_config", "ssh_config", "known_hosts"):
            edit(box.files / name, "127.0.0.1", "192.0.2.1")
        edit(box.files / "bin/ssh", "exec ", f"exec nsenter --net --target={near} ")
        edit(box.files / "bin/ssh", ' "$@"', ' -o ServerAliveInterval=1 "$@"')
        inside = box._inside
        monkeypatch.setattr(box, "_inside", lambda *argv: inside("nsenter", "--net", f"--target={far}", *argv))
        box.stop(), box.start()
        bridge.start()
        bridge.wechat.say("@dev deploy")
        child = int(until(lambda: box.run("cat pid || true"), "the turn"))

        ip(far, "route add blackhole 192.0.2.2/32")
        ip(near, "route add blackhole 192.0.2.1/32")
        assert bridge.held()["invokeState"] == "uncertain"
        # Under another address, so that the server never hears of the old connection's end.
        ip(near, "addr flush dev near", "addr add 192.0.2.3/24 dev near", "route del blackhole 192.0.2.1/32")
        time.sleep(1.1)  # a /retry that was written in the second of the failure cannot have meant it
        assert alive(child)
        bridge.wechat.say("/retry")
        bridge.reads("alone", seconds=30)


def test_a_file_whose_transfer_is_cut_does_not_take_its_place(box, tmp_path, monkeypatch):
    workspace, send = there(box, tmp_path), Connection.send
    workspace.put("data", [b"old"])

    def send_half(connection, data):
        is_the_file = data.startswith(b"new")
        send(connection, data[: len(data) // 2] if is_the_file else data)
        if is_the_file:
            until(lambda: box.run("find . -name '*.part'"), "the first half")
            box.stop()

    monkeypatch.setattr(Connection, "send", send_half)
    with pytest.raises(ssh.HostError):
        workspace.put("data", [b"new" * 1000])
    until(lambda: not box.run("find . -name '*.part'"), "the end of the transfer")
    assert box.run("cat data") == "old"


def test_a_move_whose_beginning_was_not_heard_is_made_once(box, tmp_path, monkeypatch):
    workspace, begin = there(box, tmp_path), Connection.begin
    workspace.put("a", [b"text"])

    def unheard(connection, script):
        monkeypatch.setattr(Connection, "begin", begin)
        begin(connection, script)
        time.sleep(0.3)
        raise Stale

    monkeypatch.setattr(Connection, "begin", unheard)
    workspace.move([Move("a", "b")])
    assert box.run("cat b") == "text"


def test_the_search_for_leftovers_does_not_find_itself(box):
    """Or each first connection would wait for a process to end that is long gone."""
    mark = f"{uuid.uuid4().hex}/"
    assert box.run(f"{scripts.FUNCTIONS}\nexport {MARK}={mark}now/1; exf_marked {mark} {mark}now/; :") == ""


def test_the_loop_that_moves_files_can_be_found_and_ended(box, tmp_path):
    box.run("""cd; mkdir bin; echo 'PATH=$HOME/bin:$PATH' > .profile
        printf '#!/bin/sh\\ncat /proc/$PPID/environ > "$3"' > bin/mv; chmod +x bin/mv""")
    there(box, tmp_path).move([Move("a", "b")])
    assert f"{MARK}=" in box.run("cat b")


def test_a_commands_output_hides_the_secrets_of_the_login(bridge, box):
    box.run("echo 'export DB_PASSWORD=hunter2hunter2' >> ~/.profile")
    script(bridge, "pass", host="box", cwd=str(box.directory))
    bridge.start()
    shown = bridge.exchange("@dev /sh echo $DB_PASSWORD has ${#DB_PASSWORD}")
    assert "has 14" in shown and "hunter2" not in shown


@pytest.mark.parametrize("is_replaced", [True, False])
def test_an_agent_that_was_started_ahead_is_used_only_while_its_folder_is_the_same(bridge, box, is_replaced):
    box.run("mkdir shop")
    says_so = 'METHODS["initialize"] = lambda params: record("greeted") or initialize(params)'
    script(bridge, 'Path("made").touch(); speak(session, "done")', setup=says_so, host="box", cwd="~/api/shop")
    bridge.configure(defaultAgent="dev")
    bridge.start()
    until(lambda: "greeted" in box.run("cat shop/* || true"), "the agent", 60)
    if is_replaced:
        box.run("mv shop old && mkdir shop")
    bridge.wechat.say("go")
    bridge.reads("done", seconds=60)
    assert "made" in box.run("ls shop") and box.run("cat */*.jsonl").count("greeted") == 1 + is_replaced


def test_commands_say_once_and_plainly_that_the_host_is_down(bridge, box):
    script(bridge, "pass", host="box", cwd=str(box.directory))
    box.stop()
    bridge.start()
    assert "副本没建成" in bridge.exchange("@dev /try it")
    assert "没有执行：连不上" in bridge.exchange("@dev /sh ls").partition("```")[0]
    assert bridge.exchange("/sessions").startswith("没能列出会话")
    assert bridge.wechat.transcript().count("连不上") == 3
