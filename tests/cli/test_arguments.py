import pytest

from crawl_cli.main import main


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["crawll"], "did you mean 'crawl'?"),
        (["https://a.test/"], "roundcrawl crawl https://a.test/"),
        (["--store", "here", "status"], "roundcrawl status --store"),
        (["settings", "--set", "site.max_depth=1"], "in a [[site]] table"),
        (["settings", "--set", "content=html,pdf"], "such as ['html', 'pdf']"),
        (["settings", "--set", "delay_seconds=1,5"], "decimal point"),
    ],
)
def test_a_slip_of_the_hand_is_answered_with_what_to_write(words, said, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(words) == 2
    assert said in capsys.readouterr().err


@pytest.mark.parametrize(("words", "said"), [(["help"], "COMMAND"), (["help", "seed"], "--seeds"), (["-h"], "COMMAND")])
def test_help_is_given_however_it_is_asked_for(words, said, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(words)
    assert said in capsys.readouterr().out
