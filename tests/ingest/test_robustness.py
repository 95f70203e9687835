"""Any input gives a table that keeps its promises, or one clear error."""

import os
import random

import pytest

from rulebase.database import identifier
from rulebase.errors import RulebaseError
from rulebase.ingest import categories, inference, limits, text
from rulebase.ingest.summary import summarise
from rulebase.model.columns import Kind
from tests.ingest.reading import load, read, refusal, write

ROUNDS = int(os.environ.get("RULEBASE_FUZZ_ROUNDS", "80"))

NAMES = "yes, no. | classes\nsky: sun, rain,\n a\\,b.\nheat: continuous.\nid: ignore\n"
DATA = "sun, 1.5, k, yes.\na\\,b,?,k,no.|3\n"
SEEDS = {
    "t.arff": "@relation r\n@attribute a real\n@attribute 'b c' {x,'y z'}\n@attribute d date 'yyyy-MM-dd'\n"
    "@attribute s string\n@data\n1,x,2024-01-31,'q\\'r' % note\n{0 2,1 'y z'}\n",
    "t.names": NAMES,
    "t.data": DATA,
    "t.basket": 'tea,whole milk\nTea, jam\n"a,b",?\n',
    "t.num": "1 2 9\n3 10\n",
    "t.csv": 'Title\n\na,b,c,d\n1.5,"x,y",31/01/2024,$1\n?,Yes,2024-02-01 09:30,"2,000"\n2,yes,,3\nTotal,,,\n',
    "t.json": '[{"a": 1, "b": {"c": "x"}, "d": ["p", 2]},\n{"a": 2.5, "e": null, "d": []}]',
}
PIECES = [
    *"\n\r\t ,;:.|%{}[]'\"\\?@-+e09é\0\x1f\ufeff\u2028",
    "@data",
    "@attribute",
    "1e999",
    "\\u0000",
    "\\ud800",
    "9" * 30,
]


def mutated(generator, content):
    for _ in range(generator.randint(1, 3)):
        start = generator.randrange(len(content) + 1)
        other = generator.randrange(len(content) + 1)
        piece = generator.choice(["", generator.choice(PIECES), generator.choice(PIECES), content[other : other + 9]])
        content = content[:start] + piece + content[start + generator.choice([0, 0, 1, 1, 4, 40]) :]
    return content


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files(db, name):
    generator, outcomes = random.Random(name), set()
    write(db, NAMES, "t.names")
    write(db, DATA, "t.data")
    for _ in range(ROUNDS):
        content = mutated(generator, SEEDS[name])
        try:
            table = load(db, content, name)
        except RulebaseError as error:
            assert "\n" not in str(error), content
            assert not str(error).startswith("Cannot read"), content  # DuckDB's own words
            outcomes.add("refused")
            continue
        outcomes.add("read")
        assert summarise(table, table.columns[-1].name).rows > 0
        for column in table.columns:
            if not column.kind.ordered:
                cell = identifier(column.name)
                found = db.rows(
                    f"SELECT {f'unnest({cell})' if column.kind is Kind.BASKET else cell} FROM {table.relation}"
                )
                assert {value for (value,) in found} <= {*column.values, None}, content
    assert outcomes == {"read", "refused"}


def test_limits(db, monkeypatch):
    wide = ",".join(f"c{number}" for number in range(limits.MAX_COLUMNS + 1))
    assert "limit is 10,000" in refusal(read, db, f"{wide}\n{wide}\n")
    longest = "x" * limits.MAX_CELL_LENGTH
    assert read(db, f"a,b,c\n{longest},{longest},{longest}\n")["c"] == [longest]
    assert "line 2: a cell is longer" in refusal(read, db, f"a,b\n{longest}x,1\n")
    assert "row 1: a cell is longer" in refusal(read, db, [{"a": longest + "x"}])
    monkeypatch.setattr(text, "MAX_LINE_LENGTH", 1000)
    assert "line longer" in refusal(read, db, "x" * 2000, layout="baskets")
    for module, limit in ((inference, "MAX_LISTED_IDENTIFIERS"), (inference, "MAX_VALUES"), (categories, "MAX_VALUES")):
        monkeypatch.setattr(module, limit, 1500)
    repeated = "a,b\n" + "".join(f"k{number // 2},x\n" for number in range(4000))
    assert "more than 1,500 different values" in refusal(read, db, repeated)
    assert read(db, repeated, ignore="a")["a"][-1] == "k1999"
    assert "more than 1,500 different items" in refusal(read, db, repeated, layout="baskets")
