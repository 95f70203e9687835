"""Rules as an HTML table, for notebooks."""

from collections.abc import Sequence
from html import escape

from rulebase.errors import counted
from rulebase.model.columns import spell
from rulebase.model.model import Model, Strategy
from rulebase.model.rules import DEFAULT_ID, Rule
from rulebase.model.text import UNSAFE, conjunction_text

RULES_SHOWN = 50

_STRATEGIES = {
    Strategy.FIRST_MATCH: "the first that matches decides",
    Strategy.WEIGHTED_SUM: "the class with the most points wins",
    Strategy.BEST_K_MEAN: "the class whose {k} heaviest matches have the highest mean wins",
    Strategy.ASSOCIATION: "each says what goes together",
}
_NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or a notebook would typeset whatever lies between two dollar signs


def visible(text: str) -> str:
    """With the characters that a browser would hide, change or obey spelled out."""
    return UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def rules_html(model: Model, rules: Sequence[Rule]) -> str:
    """The model's rules, or a selection of them. A selection gets no default, so that it cannot pass for the whole."""
    whole, shown = len(rules) == len(model.rules), list(rules[:RULES_SHOWN])
    voting = "points" if model.strategy is Strategy.WEIGHTED_SUM else "weight"
    figure = [voting] if model.weighted else ["probability"] if model.strategy is Strategy.FIRST_MATCH else []
    heads = ["id", "if", f"then {model.target}".strip(), *figure, "matched", "correct"]

    def row(rule: Rule, name: str = "", conditions: str = "") -> str:
        conditions = conditions or ("otherwise" if rule.id == DEFAULT_ID else conjunction_text(rule.conditions))
        value = rule.weight if model.weighted else rule.probability
        cells = [
            name or (rule.name if rule.enabled else f"{rule.name} (disabled)"),
            conditions or "always",
            conjunction_text(rule.consequent) or rule.label or "",
            *("" if value is None else spell(value) for _ in figure),
            *("" if count is None else f"{count:,}" for count in (rule.matched, rule.correct)),
        ]
        return _row("td", cells)

    starts = model.scoring.base if whole else ()
    rows = [row(Rule(DEFAULT_ID, (), label, weight=points), "start", "always") for label, points in starts]
    rows += map(row, shown)
    if hidden := len(rules) - len(shown):
        rows.append(f'<tr><td colspan="{len(heads)}" style="text-align: left">… and {hidden:,} more</td></tr>')
    if whole and model.default and not (model.weighted and model.scoring.all_compete):
        rows.append(row(model.default))
    return (
        f'<div class="{_NO_MATHS}"><p>{escape(visible(_caption(model, len(rules))))}</p>'
        f"<table><thead>{_row('th', heads)}</thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def _caption(model: Model, selected: int) -> str:
    part = "" if selected == len(model.rules) else f"{selected:,} of "
    how = _STRATEGIES[model.strategy].format(k=model.scoring.k)
    chained = "".join(f" It takes {each.target} from {each.reference}." for each in model.upstream)
    return f"{model.title}: {part}{counted(len(model.rules), 'rule')}; {how}.{chained}"


def _row(tag: str, cells: Sequence[str]) -> str:
    sides = ["left"] * 3 + ["right"] * (len(cells) - 3)
    parts = (
        f'<{tag} style="text-align: {side}">{escape(visible(cell))}</{tag}>'
        for cell, side in zip(cells, sides, strict=True)
    )
    return f"<tr>{''.join(parts)}</tr>"
