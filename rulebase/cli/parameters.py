"""The arguments and options that commands share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

import typer

from rulebase.errors import RulebaseError
from rulebase.model.columns import name_key

Command = TypeVar("Command", bound=Callable[..., None])

ModelName = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME[@VERSION]", help="The model. Default: the one in use, or the only one."),
]
NewModelName = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="The model's name. Default: the algorithm's.")
]
DataName = Annotated[
    str | None,
    typer.Option(
        "--data", metavar="NAME", help="The dataset. Default: a given file's stem, the one in use, or the only one."
    ),
]
Target = Annotated[
    str | None,
    typer.Option("--target", metavar="COL", help="The class column. Default: the dataset's, or else the last."),
]
Ignore = Annotated[list[str] | None, typer.Option(metavar="COL", help="Leave a column out.")]
Categorical = Annotated[list[str] | None, typer.Option(metavar="COL", help="Read a column as categories.")]
Format = Annotated[Literal["table", "json", "csv"], typer.Option("--format", help="How to print the result.")]
Output = Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help="Write to a file instead.")]
Message = Annotated[str | None, typer.Option("--message", "-m", metavar="TEXT", help="Why, for the history.")]
Files = Annotated[
    list[str] | None, typer.Argument(metavar="[FILE]...", help="Data to load first; - is standard input.")
]
Replace = Annotated[bool, typer.Option("--replace", help="Overwrite different data, or a model edited by hand.")]


def accepts(classes: Callable[[], Mapping[str, Any]]) -> Callable[[Command], Command]:
    """Offer the fields of options classes, passing those given as `**options`.

    `classes` is called only when the command is needed. Its keys group the options in the help: each is a
    Heading with a capital, or an algorithm's name.
    """

    def mark(command: Command) -> Command:
        command.option_classes = classes  # type: ignore[attr-defined]
        return command

    return mark


def free_text(after: str) -> Callable[[Command], Command]:
    """In the shell, what follows a match of this pattern is one argument, with its quotes left as typed."""

    def mark(command: Command) -> Command:
        command.free_text_after = after  # type: ignore[attr-defined]
        return command

    return mark


def typed_case(arguments: Sequence[str], names: Sequence[str] = ()) -> dict[str, str]:
    """`COL=VALUE` arguments. Knowing the columns' `names` lets a name hold an equals sign too."""
    case: dict[str, str] = {}
    known = {name_key(name) for name in names}
    for argument in arguments:
        places = [place for place, character in enumerate(argument) if character == "="]
        if not places:
            raise RulebaseError(f"'{argument}' is not of the form COL=VALUE. Quote a pair that holds a space.")
        place = next((each for each in places if name_key(argument[:each]) in known), places[0])
        name = argument[:place].strip()
        if name_key(name) in map(name_key, case):
            raise RulebaseError(f"Column '{name}' is given twice. Give it once.")
        case[name] = argument[place + 1 :]
    return case
