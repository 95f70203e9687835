"""The shell, through a pipe and through a real pseudo-terminal."""

import os
import re
import time

import pexpect
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

import rulebase
from rulebase.cli.commands.shell import arguments_in
from rulebase.cli.prompt import ShellCompleter
from rulebase.cli.verbs import run
from tests.commands import COMMAND, process

CASE = "bill_length_mm=47.5 bill_depth_mm=14.2 flipper_length_mm=214 body_mass_g=4900 sex=? year=2009"


def test_a_script_runs_on_and_reports_a_failed_line(kb):
    script = f"""# a comment
        rulebase use {kb} ecarg2
        classify island=Biscoe {CASE} --format csv
        sql --format csv SELECT count(*) AS "it's" FROM penguins WHERE species = 'Gentoo'
    """
    good = process("shell", kb, input=script)
    assert good.code == 0, good.err
    assert ",Gentoo," in good.out
    assert good.out.endswith("it's\n124\n")
    bad = process("shell", kb, input="clasify x=1\n" + script)
    assert (bad.code, bad.out) == (1, good.out)
    assert "Did you mean 'classify'?\nLine 1 failed" in bad.err


def test_lines_split_as_in_a_shell_but_keep_backslashes():
    assert arguments_in(r"""C:\data\a.csv name="O'Neil x" 'a b'=#1""") == [r"C:\data\a.csv", "name=O'Neil x", "a b=#1"]


def test_only_unquoted_file_names_expand(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    write("b.csv", ""), write("a.csv", ""), write("x=1", "")
    assert arguments_in("*.csv ~/a.csv") == ["a.csv", "b.csv", str(tmp_path / "a.csv")]
    assert arguments_in("""'*.csv' x=? *.tsv -m "a > b" '|'""") == ["*.csv", "x=?", "*.tsv", "-m", "a > b", "|"]
    with pytest.raises(rulebase.RulebaseError, match="no pipes"):
        arguments_in("--format csv > rules.csv")


def test_help_in_the_shell_leaves_out_the_file(kb, capsys):
    assert run(["help", "classify"], rulebase.open(kb)) == 0
    shown = capsys.readouterr().out
    assert "\n  classify " in shown
    assert not re.search(r"KB|kb\.rulebase|--threads", shown)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("cla", ["classify"]),
        ("classify isl", ["island="]),
        ("classify island=Dream isl", []),
        ("classify sex=", ["sex=female", "sex=male", "sex=?"]),
        ("use ", ["ecarg2", "penguins"]),
        ("learn --algorithm ec", ["ecarg", "ecarg2"]),
        ("learn --target bill_", ["bill_length_mm", "bill_depth_mm"]),
        ("rules --cl", ["--class"]),
        ("rules --class G", ["Gentoo"]),
        ("mine --algorithm ", ["armica", "apriori"]),
        ("rules --format t", ["text", "table"]),
        ("rules --sort le", ["leverage", "length"]),
        ("disable r2", ["r2"]),
        ("nonsense x", []),
    ],
)
def test_completion(kb, typed, expected):
    found = ShellCompleter(rulebase.open(kb)).get_completions(Document(typed), CompleteEvent())
    assert [completion.text for completion in found] == expected


def test_a_session_at_a_terminal(kb, tmp_path):
    environment = os.environ | {"XDG_STATE_HOME": str(tmp_path), "PROMPT_TOOLKIT_NO_CPR": "1", "TERM": "xterm"}
    environment["PAGER"] = """sh -c 'trap "" INT; read line; echo paged: $line; exec sleep 60'"""  # stuck, as `less`
    shell = pexpect.spawn(COMMAND[0], [*COMMAND[1:], "shell", str(kb)], env=environment, encoding="utf-8", timeout=40)
    shell.setwinsize(50, 300)

    def at_prompt():
        shell.expect_exact("\x1b[?2004h")  # bracketed paste is on exactly while the prompt reads
        shell.expect_exact("kb>")

    at_prompt()
    for typed, completed in [("class\t", "ify"), (" isl\t", "and="), ("Bi\t", "scoe")]:
        shell.send(typed)
        shell.expect_exact(completed)
    shell.sendline(f" {CASE}")
    shell.expect("Gentoo")
    at_prompt()
    shell.send("half a line")
    shell.sendintr()
    at_prompt()

    assert process("learn", kb, "--algorithm", "ecarg", "--model", "meanwhile").code == 0
    shell.sendline("sql SELECT upper(name) FROM current_models")
    shell.expect("MEANWHILE")
    at_prompt()
    shell.send("\x1b[A\r")
    shell.expect("MEANWHILE")
    at_prompt()

    shell.sendline("sql SELECT count(*) FROM range(10_000_000_000_000) WHERE hash(range) = 1")
    shell.expect_exact("\x1b[?2004l")
    time.sleep(1)
    shell.sendintr()
    shell.expect("Interrupted")
    at_prompt()
    shell.sendline("sql SELECT 1 AS many FROM range(100_000)")
    shell.expect("paged: many")
    shell.sendintr()
    shell.expect("Interrupted")
    at_prompt()
    shell.sendline("help")
    shell.expect(re.escape("`quit` leaves"))
    at_prompt()
    shell.sendeof()
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0
    assert (tmp_path / "rulebase" / "history").stat().st_mode & 0o077 == 0
