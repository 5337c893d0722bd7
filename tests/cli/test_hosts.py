"""Adding and checking an agent on another computer, over a real sshd."""

import shlex
import socket
import sys

import pytest

from tests.support.bridge import ACP_AGENT, until

pytestmark = pytest.mark.slow

AGENT = ("--command", shlex.join([sys.executable, str(ACP_AGENT)]))


def checks_of(result):
    return {check["name"]: check for check in result["checks"]}


def test_a_path_in_this_home_is_used_as_given_or_else_from_the_home_there(bridge, box):
    odd = "it's $(touch x) 项目"
    box.run(f"mkdir ~/{shlex.quote(odd)}")
    for id, given, meant in (("a", bridge.root / odd, box.home / odd), ("b", bridge.project, bridge.project)):
        added = bridge.cli("agents", "add", id, *AGENT, "--host", "box", "--cwd", str(given))
        assert (added["agent"]["host"], added["agent"]["cwd"]) == ("box", str(meant)) and "warning" not in added
    assert "not relayed" in bridge.run("agents", "add", "c", *AGENT, "--host", "box").stdout
    assert "box:/" in bridge.run("agents").stdout
    hosts = {each["name"]: each.get("host") for each in bridge.cli("status")["conversations"]}
    assert hosts["c"] == "box" and hosts["红红"] is None


def test_bad_input_adds_nothing_but_a_host_that_is_down_only_warns(bridge, box):
    before, add = bridge.config, ("agents", "add", "api")
    assert "no directory" in bridge.refused(*add, *AGENT, "--host", "box", "--cwd", "~/nope")["error"]
    for host in ("-oProxyCommand=false", "", "box api"):
        assert "not a host" in bridge.refused(*add, *AGENT, f"--host={host}")["error"]
    assert "coding agent" in bridge.refused(*add, "--kind", "echo", "--host", "box")["error"]
    assert bridge.config == before
    assert "not found on box" in bridge.cli("agents", "add", "x", "--command", "nope", "--host", "box")["warning"]
    box.stop()
    added = bridge.cli(*add, *AGENT, "--host", "box", "--cwd", str(bridge.root / "api"))
    assert added["agent"]["cwd"] == "~/api" and "ssh box" in added["warning"]


def test_the_message_behind_add_runs_there_and_a_plain_add_stays_here(bridge, wechat, box):
    bridge.add_acp_agent(env={"ONLY": "here"})
    bridge.start()
    wechat.say("/add box：～/api")
    wechat.say("hello")
    bridge.reads("echo: hello")
    assert "box:~/api" in wechat.transcript() and '"prompt"' in box.run("cat acp-events.jsonl")
    assert "env" not in bridge.config["agents"]["api"]
    assert "已经有了" in bridge.exchange(f"/add box:{box.directory}")
    (bridge.root / "blog").mkdir()
    assert "已添加" in bridge.exchange("/add blog")
    assert "host" not in bridge.config["agents"]["blog"]


def test_a_mistake_on_the_phone_adds_nothing_and_switches_nowhere(bridge, box):
    bridge.add_acp_agent()
    bridge.start()
    bridge.exchange("/use dev")
    before = bridge.config["agents"]
    for typed, why in (
        ("box:~/nope", "那台电脑上找不到这个目录"),
        ("box:~/api kiro", "kiro-cli"),
        ("bxo:~/api", "连不上"),
        ("-oProxyCommand=false:~/api", "不是主机名"),
        (r"C:\nope", "请写完整路径"),
    ):
        said = bridge.exchange(f"/add {typed}")
        assert why in said and "没有添加" in said and bridge.config["agents"] == before
    assert "echo: hello" in bridge.exchange("hello") and bridge.acp("prompt")


def test_the_same_path_on_a_host_is_another_project(bridge, box):
    bridge.cli("agents", "add", "far", *AGENT, "--host", "box", "--cwd", str(bridge.project))
    id = bridge.cli("start", "--agent", AGENT[1], "--cwd", str(bridge.project))["agentId"]
    assert id != "far" and "host" not in bridge.config["agents"][id]


def test_doctor_checks_the_directory_the_program_and_git_there(bridge, box):
    bridge.add_acp_agent(host="box", cwd="~/api")
    checks = checks_of(bridge.cli("doctor"))
    assert "git version" in checks["git on box"]["detail"] and "box:~/api" in checks["agent dev"]["detail"]
    bridge.add_acp_agent("lost", host="box", cwd="~/nope")
    bridge.add_agent("bare", host="box", command=["nope"])
    box.run("mkdir ~/bin; echo 'exit 1' > ~/bin/git; chmod +x ~/bin/git; echo 'PATH=~/bin:$PATH' >> ~/.profile")
    failed = {name: check for name, check in checks_of(bridge.refused("doctor")).items() if not check["ok"]}
    assert failed.keys() == {"git on box", "agent lost", "agent bare"} and all(each["fix"] for each in failed.values())
    assert "box:~/nope" in failed["agent lost"]["detail"] and "box:nope" in failed["agent bare"]["detail"]
    assert "Create it on box" in failed["agent lost"]["fix"] and "Install it on box" in failed["agent bare"]["fix"]


def test_doctor_starts_a_preset_that_is_installed_there(bridge, box):
    bridge.add_agent("api", preset="claude", host="box", cwd="~/api")
    program = "~/bin/claude-agent-acp"
    box.run(f"mkdir ~/bin; echo {shlex.quote(f'touch ~/started; exec {AGENT[1]}')} > {program}; chmod +x {program}")
    box.run("echo 'PATH=~/bin:$PATH' >> ~/.profile")
    checks = checks_of(bridge.cli("doctor"))
    assert "fetched" not in checks["agent api"]["detail"] and "started" in box.run("ls ~")


def test_the_agent_and_sh_get_the_login_variables_there_under_the_agents_own(bridge, box):
    profile = "export RELAY='a \"b\" $(c)\n中' MINE=login UID\n"
    box.run(f"printf %s {shlex.quote(profile)} >> ~/.profile")
    command = ["sh", "-c", f'printf %s "$RELAY/$MINE/$LC_ALL" > seen; exec {AGENT[1]}']
    bridge.add_agent("dev", kind="acp", command=command, host="box", cwd="~/api", env={"MINE": "own"})
    bridge.start()
    assert "echo: hello" in bridge.exchange("@dev hello")
    assert box.run("cat seen") == 'a "b" $(c)\n中/own/'
    assert "[login]" in bridge.exchange('/sh echo "[$MINE]"')


def test_the_phone_says_on_which_computer_a_program_is_missing(bridge, box):
    bridge.add_agent("dev", kind="acp", command=["nope"], host="box", cwd="~/api")
    bridge.start()
    assert "请在 box 上安装" in bridge.exchange("@dev hello")


def test_cwd_takes_a_directory_as_it_shows_one(bridge, box):
    bridge.add_acp_agent(host="box", cwd="~")
    bridge.start()
    bridge.exchange("/use dev")
    assert "之后的消息会在这个目录处理" in bridge.exchange("/cwd box:~/api")
    assert f"box:{box.directory}\n" in bridge.exchange("/cwd")


@pytest.mark.parametrize(("trouble", "fix"), [("unknown", "fingerprint"), ("changed", "why"), ("refused", "ssh-add")])
def test_doctor_gives_the_fix_for_each_trouble_with_a_key(bridge, box, trouble, fix):
    bridge.add_acp_agent(host="box")
    other = f"[127.0.0.1]:{box.port} {(box.files / 'user.pub').read_text()}"
    (box.files / ("user.pub" if trouble == "refused" else "known_hosts")).write_text(other * (trouble == "changed"))
    check = checks_of(bridge.refused("doctor"))["host box"]
    assert not check["ok"] and fix in check["fix"]


def test_doctor_asks_all_hosts_at_once(bridge, box):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(8)  # less than the first one waits
        config = box.files / "ssh_config"
        config.write_text(f"Host one two\nPort {silent.getsockname()[1]}\n{config.read_text()}")
        for host in ("one", "two"):
            bridge.add_acp_agent(host, host=host)
        doctor = bridge.spawn("doctor")
        for connection in [silent.accept()[0] for _ in range(2)]:
            connection.close()
    until(doctor.poll, "doctor to fail")
