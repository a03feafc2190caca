import json
import sys

from crawl_cli.output.formats import write_csv, write_jsonl, write_table

ROWS = [("\u65e5\u672c\u8a9e" * 5, 1), ("a\x1b[2Jb", 1234567890123456)]


def test_a_table_lines_up_wide_characters_and_cuts_nothing_in_a_pipe(capsys):
    write_table(["title", "n"], ROWS)
    head, rule, wide, _ = capsys.readouterr().out.splitlines()
    assert (head, rule) == (f"{'title':30}  {'n':>16}", f"{'-' * 30}  {'-' * 16}")
    assert wide == f"{ROWS[0][0]}  {1:16}"


def test_a_terminal_gets_long_text_cut_but_no_number_and_no_control_character(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "28")
    write_table(["title", "n"], ROWS)
    *_, wide, unruly = capsys.readouterr().out.splitlines()
    assert wide.startswith("\u65e5\u672c\u8a9e" * 2 + "\u2026")
    assert unruly.endswith(" 1234567890123456")
    assert unruly.isprintable()


def test_piped_csv_spells_out_what_a_terminal_obeys_and_keeps_lines(capsys):
    text = "a\x1b]0;title\x07\x9b2J\rb\r\nc\td"
    write_csv(["\x1b"], [[text]], raw=False)
    assert capsys.readouterr().out == '\\x1b\n"a\\x1b]0;title\\x07\\x9b2J\\rb\r\nc\td"\n'
    write_csv(["text"], [[text]], raw=True)
    assert capsys.readouterr().out == f'text\n"{text}"\n'


def test_no_column_is_lost_to_another_of_its_name(capsys):
    write_jsonl(["url", "url", "url_1", "url"], [[1, 2, 3, 4]])
    assert json.loads(capsys.readouterr().out) == {"url": 1, "url_2": 2, "url_1": 3, "url_3": 4}
