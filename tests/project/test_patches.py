from exf_weixin.agents.diffs import unified
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.project.patches import showable_report


def test_reported_diffs_name_a_secret_file_and_show_the_others(tmp_path):
    edits = {
        ".env": ("-- a\nHOST=inner\n", "++ b\nHOST=inner\nPORT=inner\n"),
        "a.py": ("x = 1\n", 'x = 2\nkey = "sk-madeup0000000000"\n'),
        "deploy": ("inner\n", "inner2\n"),
    }
    (tmp_path / "deploy").write_text("-----BEGIN EC PRIVATE KEY-----\ninner2\n")
    diffs = "\n".join(unified(path, *texts) for path, texts in edits.items())
    shown = showable_report(diffs, edits, LocalWorkspace(tmp_path, tmp_path), lambda path: False)
    assert "+++ .env" in shown and "+x = 2" in shown and "inner" not in shown and "madeup" not in shown
    assert showable_report(shown, edits, LocalWorkspace(tmp_path, tmp_path), lambda path: False) == shown
