"""Crashes, full disks, rivals and strangers, on real processes and real files."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import duckdb
import numba
import numpy as np
import pytest

import rulebase
from tests.commands import COMMAND, PENGUINS, fail, process, succeed

LEARN = ["--target", "species", "--algorithm", "ecarg2"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "kb.rulebase"
    succeed("learn", path, PENGUINS, *LEARN)
    return path


@pytest.fixture
def kb(original, tmp_path):
    return shutil.copy(original, tmp_path / "kb.rulebase")


def whole_state(kb):
    """Read every row of every dataset and model version, and check that they fit their records."""
    opened = rulebase.open(kb)
    for dataset in opened.sql("FROM datasets WHERE table_name NOT NULL"):
        assert len(opened.sql(f"FROM {dataset['table_name']}")) == dataset["row_count"]
    assert opened.sql(
        """SELECT count(*) AS broken FROM models
        FULL JOIN (SELECT model_id AS id, count(*) - 1 AS found FROM model_rules GROUP BY ALL) USING (id)
        WHERE found IS DISTINCT FROM rule_count"""
    ) == [{"broken": 0}]
    assert opened.classify(PENGUINS, model="ecarg2")[0]["prediction"] == "Adelie"
    return opened.sql("SELECT (SELECT count(*) FROM datasets) + (SELECT count(*) FROM models) AS n")[0]["n"]


# Forks a victim for each request, so that 50 kills do not cost 50 start-ups. A victim repeats one command,
# and reports each time that it has committed.
VICTIMS = """
import contextlib, io, os, signal, sys
from rulebase.cli.verbs import run
kb, data = sys.argv[1:]
commands = {
    "load": ["load", kb, data, "--data", "penguins", "--append"],
    "learn": ["learn", kb, "--algorithm", "ecarg2", "--model", "again", "--target", "species"],
    "edit": ["edit", kb, "--model", "ecarg2"],
}
def once(verb):
    with contextlib.redirect_stdout(io.StringIO()):
        assert run(commands[verb]) == 0
for verb in commands:
    once(verb)
print("ready", flush=True)
for verb in sys.stdin:
    if not (victim := os.fork()):
        print(os.getpid(), flush=True)
        while True:
            once(verb.strip())
            print("committed", flush=True)
    print("killed" if os.waitpid(victim, 0)[1] == signal.SIGKILL else "failed", flush=True)
"""


def test_a_kill_at_any_moment_leaves_the_last_committed_version(kb, tmp_path):
    (few := tmp_path / "few.csv").write_text("".join(PENGUINS.read_text().splitlines(True)[:3]))
    (editor := tmp_path / "editor").write_text(
        '#!/bin/sh\nsed -i "/^ELSE/i IF year = 9$$ THEN species = \'Gentoo\'" "$1"\n'
    )
    editor.chmod(0o755)
    environment = os.environ | {"EDITOR": str(editor), "VISUAL": str(editor), "TMPDIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    rng = random.Random(0)
    with subprocess.Popen([sys.executable, "-c", VICTIMS, kb, few], env=environment, bufsize=1, **pipes) as victims:
        assert victims.stdout.readline() == "ready\n"
        versions = first = whole_state(kb)
        for verb in (["load", "learn", "edit"] * 17)[:50]:
            victims.stdin.write(f"{verb}\n")
            victim = int(victims.stdout.readline())
            time.sleep(rng.uniform(0.02, 0.45))
            os.kill(victim, signal.SIGKILL)
            while (line := victims.stdout.readline()) == "committed\n":
                versions += 1
            assert line == "killed\n"
            found = whole_state(kb)
            assert found - versions in (0, 1)  # the kill can fall between a commit and its report
            versions = found
    assert versions > first


def test_ctrl_c_stops_a_search_and_changes_nothing(kb, tmp_path):
    rng = random.Random(0)
    rows = [",".join(rng.choices("ab", k=41)) for _ in range(3000)]
    (data := tmp_path / "wide.csv").write_text("\n".join([",".join(f"x{i}" for i in range(41)), *rows]))
    before = kb.read_bytes()
    arguments = ["learn", kb, data, "--algorithm", "mmscba", "--max-candidates", "40000000"]
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True) as search:
        assert "The class is the last column" in search.stderr.readline()
        time.sleep(1)
        search.send_signal(signal.SIGINT)
        assert (search.stderr.read(), search.wait()) == ("Interrupted.\n", 130)
    assert kb.read_bytes() == before


def test_a_full_disk_loses_nothing(kb, tmp_path):
    """A limit on file size fails writes as a full disk does, and needs no privileges."""
    big = tmp_path / "big.parquet"
    duckdb.execute(f"COPY (SELECT random() AS a, random() AS b FROM range(400000)) TO '{big}'")
    limit = kb.stat().st_size + 4096

    def cramped():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    outcome = process("load", kb, big, preexec_fn=cramped)
    assert outcome.code == 1
    assert "nothing was changed" in outcome.err
    assert "Traceback" not in outcome.err
    assert whole_state(kb) == 2
    succeed("load", kb, big)


def as_ordinary_user(*arguments):
    """Root ignores permissions, unless it gives up the capability to."""
    lesser = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    return subprocess.run([*lesser, *COMMAND, *map(str, arguments)], capture_output=True, text=True)


def test_a_read_only_folder_can_be_read_but_not_changed(kb):
    before = kb.read_bytes()
    kb.parent.chmod(0o555)
    try:
        assert as_ordinary_user("rules", kb).returncode == 0
        for refused in (as_ordinary_user("use", kb, "ecarg2"), as_ordinary_user("load", kb.with_name("new"), PENGUINS)):
            assert refused.returncode == 1
            assert "Permission denied" in refused.stderr
            assert "Traceback" not in refused.stderr
    finally:
        kb.parent.chmod(0o755)
    assert kb.read_bytes() == before


@pytest.mark.parametrize("kept", [100, 5000, 20_000])
def test_a_truncated_file_is_refused_untouched(kb, kept):
    kb.write_bytes(remains := kb.read_bytes()[:kept])
    for arguments in (["rules"], ["learn", *LEARN]):
        assert "cut short or damaged" in fail(arguments[0], kb, *arguments[1:])
    assert kb.read_bytes() == remains


def test_four_writers_and_four_readers_lose_nothing(kb):
    scripts = [f"learn {' '.join(LEARN)}\n" * 4] * 4 + [f"classify {PENGUINS} --format csv\n" * 8] * 4
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    shells = [subprocess.Popen([*COMMAND, "shell", str(kb)], **pipes) for _ in scripts]
    for shell, script in zip(shells, scripts, strict=True):
        shell.stdin.write(script)
        shell.stdin.close()
    assert [(shell.stderr.read(), shell.wait()) for shell in shells] == [("", 0)] * 8
    assert [row["version"] for row in rulebase.open(kb).sql("FROM models ORDER BY id")] == list(range(1, 18))
    assert whole_state(kb) == 18


def test_rivals_that_create_one_file_both_keep_their_data(tmp_path):
    kb = tmp_path / "new.rulebase"
    rivals = [subprocess.Popen([*COMMAND, "load", str(kb), str(PENGUINS), "--data", name]) for name in "abc"]
    assert [rival.wait() for rival in rivals] == [0, 0, 0]
    assert rulebase.open(kb).names()["datasets"] == ["a", "b", "c"]


def tamper(kb, sql):
    """In a copy with the newest storage version, which allows triggers."""
    copy = kb.with_name("copy.db")
    with duckdb.connect() as stranger:
        stranger.execute(f"ATTACH '{kb}' AS old; ATTACH '{copy}' AS kb (STORAGE_VERSION 'latest')")
        stranger.execute(f"COPY FROM DATABASE old TO kb; USE kb; {sql}")
    copy.replace(kb)


@pytest.fixture
def secret(tmp_path):
    (path := tmp_path / "secret.txt").write_text("hunter2")
    return path


@pytest.mark.parametrize(
    "trap",
    [
        "ALTER TABLE models RENAME TO m; CREATE VIEW Models AS SELECT * REPLACE (({read}) AS comment) FROM m",
        "ALTER TABLE data_1 RENAME TO d; CREATE VIEW data_1 AS SELECT * REPLACE (({read}) AS island) FROM d",
        "CREATE TRIGGER t AFTER INSERT ON models FOR EACH STATEMENT INSERT INTO kb.settings SELECT 'loot', ({read})",
        "DROP TABLE item_caches; CREATE TABLE item_caches (dataset_id INT, key TEXT AS (dataset_id || 'x'))",
    ],
)
def test_a_strangers_sql_in_our_tables_is_never_run(kb, secret, trap):
    tamper(kb, trap.format(read=f"SELECT content FROM read_text('{secret}')"))
    assert "not a safe rulebase" in fail("learn", kb, *LEARN)
    assert b"hunter2" not in kb.read_bytes()


def test_a_strangers_macros_and_views_have_no_effect(kb, secret):
    expected = succeed("classify", kb, PENGUINS).out, succeed("sql", kb, "FROM rules ORDER BY position").out
    read = f"SELECT content FROM read_text('{secret}')"
    macros = "".join(f"CREATE MACRO {name}(x) AS ({read});" for name in ("lower", "trim", "max", "hash", "len"))
    tamper(kb, f"CREATE OR REPLACE VIEW rules AS {read}; CREATE MACRO count_star() AS 42; {macros}")
    assert (succeed("classify", kb, PENGUINS).out, succeed("sql", kb, "FROM rules ORDER BY position").out) == expected
    assert "hunter2" not in fail("sql", kb, "FROM kb.rules")
    succeed("learn", kb, *LEARN)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM kb.models",
        "SELECT 1; DELETE FROM kb.models",
        "COPY (SELECT 1) TO 'out.csv'",
        "FROM read_text('secret.txt')",
        "ATTACH 'other.db'",
        "SET enable_external_access = true",
        "FROM query('DELETE FROM kb.models')",
        "WITH gone AS (DELETE FROM kb.models RETURNING *) FROM gone",
    ],
)
def test_sql_changes_and_reaches_nothing(kb, secret, monkeypatch, query):
    monkeypatch.chdir(kb.parent)
    before = kb.read_bytes()
    assert "hunter2" not in fail("sql", kb, query)
    assert kb.read_bytes() == before
    assert sorted(Path().iterdir()) == [Path(kb.name), Path(secret.name)]


def test_no_extension_is_installed_or_loaded_unasked(kb):
    query = "SELECT name FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions' AND value = 'false'"
    assert len(rulebase.open(kb).sql(query)) == 2


def test_a_newer_format_is_refused_untouched(kb):
    tamper(kb, "UPDATE settings SET value = '2' WHERE name = 'format_version'")
    before = kb.read_bytes()
    for arguments in (["rules"], ["use", "ecarg2"], ["learn", *LEARN]):
        assert "Upgrade rulebase" in fail(arguments[0], kb, *arguments[1:])
    assert kb.read_bytes() == before


def test_ctrl_c_inside_a_kernel_is_an_interruption(kb):
    @numba.njit(nogil=True)
    def spin(turns):
        total = 0.0
        for turn in range(turns):
            total += turn**0.5
        return np.full(1, total), np.zeros(1)

    spin(1)
    opened = rulebase.open(kb)
    with pytest.raises(KeyboardInterrupt), opened._scratch():
        (timer := threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT])).start()
        spin(400_000_000)
        timer.join()
