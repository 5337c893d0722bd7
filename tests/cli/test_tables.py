from exf_weixin.cli.output import print_table


def test_a_pipe_gets_whole_lines_in_columns_that_count_chinese_as_wide(capsys):
    print_table(("Name", "Key", "Note"), [("红红红", "k" * 2000, None), ("[b]", 7, "x\ny")])
    assert capsys.readouterr().out.splitlines() == [
        f"Name    {'Key':2000}  Note",
        f"红红红  {'k' * 2000}",
        f"[b]     {'7':2000}  x y",
    ]
