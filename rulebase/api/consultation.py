"""A consultation: one question at a time, until the answer is settled."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rulebase.errors import RulebaseError, suggestion
from rulebase.feedback import Collector, listening, notice
from rulebase.inference.consult import Answers, Consultant, Turn
from rulebase.inference.explain import Json
from rulebase.inference.regions import Categories, Variable
from rulebase.ingest.queries import read_case, read_cell
from rulebase.model.columns import Kind, is_word, name_key

UNKNOWN, OTHER = "unknown", "other"
_YES_OR_NO = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}


class Question(NamedTuple):
    column: str
    kind: Kind
    choices: tuple[str, ...] = ()
    """The categories, or yes and no."""
    item: str | None = None
    """For a basket, the item that is asked about."""


class Consultation:
    """Give `answer` the value that `question` asks for, until that is None. Then `prediction` is the answer."""

    def __init__(self, consultant: Consultant, known: Mapping[str, Any]) -> None:
        self._consultant, space = consultant, consultant.space
        self.model = model = space.model
        given = {name_key(str(name)): name for name in known}
        columns = {name_key(c.name): c.name for link in model.chain for c in (*link.columns, link.conclusion)}
        for key, name in given.items():
            if key not in columns:
                notice(f"The model has no column '{name}'. {suggestion(str(name), columns.values())}")
        case = read_case(known, model.inputs, [column for column in model.inputs if name_key(column.name) in given])
        names = {index: space.variables[index].column.name for index in space.inputs}
        self._answers: Answers = {index: case[name] for index, name in names.items() if name in case}
        self._turns: list[Turn] = []
        self._take_turn()

    def __repr__(self) -> str:
        question = self.question
        state = f"asks for '{question.item or question.column}'" if question else f"concludes {self.prediction!r}"
        return f"<Consultation of {self.model.reference}: {state}>"

    @property
    def question(self) -> Question | None:
        """None once the answer is settled."""
        index = self._turns[-1].ask
        return None if index is None else _question(self._consultant.space.variables[index])

    @property
    def asked(self) -> int:
        """The number of questions that have been answered."""
        return len(self._turns) - 1

    @property
    def prediction(self) -> str | None:
        """What `classify` gives, whatever the values that were not asked for. None means "no decision"."""
        self._require_settled()
        return self._turns[-1].prediction

    def answer(self, value: Any) -> None:
        """None, `?` and `unknown` mean missing, and `other` an unlisted category. A refused value changes nothing."""
        index = self._asking()
        self._answers[index] = self._read(self._consultant.space.variables[index], value)
        self._take_turn()

    def back(self) -> None:
        """Withdraw the last answer."""
        if not self.asked:
            raise RulebaseError("There is no earlier question to go back to.")
        self._turns.pop()
        del self._answers[self._asking()]

    def restart(self) -> None:
        """Withdraw every answer, to consult about another case."""
        while self.asked:
            self.back()

    def why(self) -> list[Json]:
        """The rules that wait for the present question, for each model on the way to the conclusion."""
        return self._consultant.why(self._answers, self._asking())

    def how(self) -> Json:
        """As `explain`, with the `answers`. The rule and probability are None where unasked values could move them."""
        steps = self._consultant.how(self._answers, self.prediction)
        variables, asked = self._consultant.space.variables, [turn.ask for turn in self._turns if turn.ask is not None]
        unknown = self._consultant.worth_knowing(self._answers, [i for i in asked if self._answers[i] is None])
        return {key: steps[-1][key] for key in ("model", "target", "prediction", "probability", "rule")} | {
            "answers": [_answered(variables[index], self._answers[index]) for index in asked],
            "worth_knowing": [variables[index].item or variables[index].column.name for index in unknown],
            "exact": all(turn.exact for turn in self._turns),
            "steps": steps,
        }

    def _take_turn(self) -> None:
        warned = not all(turn.exact for turn in self._turns)
        self._turns.append(self._consultant.turn(self._answers))
        if not self._turns[-1].exact and not warned:
            notice(
                f"A search stopped at {self._consultant.steps:,} steps, so some questions may be needless. "
                "The conclusion will still be exact. Raise --max-steps to search further."
            )

    def _asking(self) -> int:
        if (index := self._turns[-1].ask) is None:
            raise RulebaseError("The answer is settled, so there is no question. `back` reopens the last one.")
        return index

    def _require_settled(self) -> None:
        if question := self.question:
            raise RulebaseError(
                f"The answer is not settled yet. Answer for '{question.item or question.column}' first."
            )

    def _read(self, variable: Variable, value: Any) -> Any:
        column, word = variable.column, name_key(str(value))
        if variable.item is not None:
            if value is not None and word not in (*_YES_OR_NO, UNKNOWN, "?"):
                raise RulebaseError(f"'{value}' is not an answer here. Give yes, no or unknown.")
            return frozenset([variable.item] * _YES_OR_NO[word]) if word in _YES_OR_NO else None
        if not isinstance(variable, Categories):
            return None if word == UNKNOWN else read_cell(column, value)
        with listening(Collector()):
            cell = read_cell(column, value)
        known = [*column.values, *variable.named]
        if cell is None or cell in known:
            return cell
        alike = {each for each in column.values if name_key(each) == word and is_word(each) and not column.keep_case}
        if len(alike) == 1:
            return alike.pop()
        if word in (UNKNOWN, OTHER, OTHER + "*"):
            return None if word == UNKNOWN else variable.unseen
        hint = suggestion(cell, column.values)
        if column.name in self._consultant.space.open_columns and not hint.startswith("Did you mean"):
            notice(f"No rule names '{cell}', so it counts as any other value of '{column.name}'.")
            return cell
        raise RulebaseError(f"'{cell}' is not one of the choices. {hint}")


def _answered(variable: Variable, cell: Any) -> Json:
    if variable.item is None:
        return {"column": variable.column.name, "value": cell}
    return {"column": variable.column.name, "item": variable.item, "value": None if cell is None else bool(cell)}


def _question(variable: Variable) -> Question:
    column = variable.column
    return Question(column.name, column.kind, column.values if variable.item is None else ("yes", "no"), variable.item)
