"""Reading a command's arguments: by its function's signature, and by the options classes that it accepts."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from rulebase.cli.help import SectionedCommand
from rulebase.database import Resources
from rulebase.errors import RulebaseError
from rulebase.options import choice, flag_of, switch

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_FILE = inspect.Parameter(
    "kb", _KEYWORD, annotation=Annotated[str, typer.Argument(metavar="KB", help="The rulebase file.")]
)


class Parser:
    """In the shell the rulebase is already open, so a command has no file and no resources to ask for."""

    def __init__(self, function: Callable[..., None], in_shell: bool) -> None:
        _, *own = inspect.signature(function).parameters.values()
        named = {each.name: each.replace(kind=_KEYWORD) for each in own if each.kind is not each.VAR_KEYWORD}
        classes = getattr(function, "option_classes", dict)() | ({} if in_shell else {"Resources": Resources})
        self._declared = {name: found for name, found in _declarations(classes).items() if name not in named}
        parameters = ({} if in_shell else {"kb": _FILE}) | named
        parameters |= {name: _parameter(name, *found) for name, found in self._declared.items()}
        self.command = _typer_command(list(parameters.values()), inspect.getdoc(function))

        self.choices: dict[str, Sequence[str]] = {}
        """The values of each option that has a fixed few."""
        for each in self.command.params:
            kinds = set(_kinds(parameters[each.name].annotation))
            literals = next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), ())
            parse = self._declared[each.name][0]["parse"] if each.name in self._declared else None
            self.choices[each.name] = literals or getattr(parse, "choices", ())
            if literals:
                each.metavar = "|".join(literals)
            _convert_only_if_needed(each, is_text=kinds <= {str, NoneType}, choices=literals)

    def parse(self, program: str, arguments: Sequence[str]) -> dict[str, Any]:
        """The function's keywords. A declared option is among them only if it was given."""
        values = self.command.make_context(program, list(arguments)).params
        return {
            name: value for name, value in values.items() if name not in self._declared or value not in (None, False)
        }


parser_of = cache(Parser)


def _declarations(classes: Mapping[str, Any]) -> dict[str, tuple[Mapping[str, Any], list[str]]]:
    """Each option's metadata, and the keys of the classes that have it."""
    declared: dict[str, tuple[Mapping[str, Any], list[str]]] = {}
    for owner, options_class in classes.items():
        for each in fields(options_class):
            declared.setdefault(each.name, (each.metadata, []))[1].append(owner)
    return declared


def _parameter(name: str, metadata: Mapping[str, Any], owners: Sequence[str]) -> inspect.Parameter:
    algorithms = ", ".join(owner for owner in owners if owner[:1].islower())
    is_switch = metadata["parse"] is switch
    info = typer.Option(
        *metadata["flags"],
        flag_of(name),
        help=metadata["help"],
        rich_help_panel=f"For {algorithms}" if algorithms else owners[0],
        metavar=None if is_switch else metadata["metavar"] or "VALUE",
    )
    kind: Any = bool if is_switch else list[str] | None if metadata["repeat"] else str | None
    return inspect.Parameter(name, _KEYWORD, default=False if is_switch else None, annotation=Annotated[kind, info])


def _typer_command(parameters: Sequence[inspect.Parameter], help: str | None) -> Any:
    def signature() -> None:
        """typer reads a command's parameters from a function."""

    signature.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    signature.__annotations__ = {each.name: each.annotation for each in parameters}
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 120}
    app.command(cls=SectionedCommand, help=help, context_settings=settings)(signature)
    return typer.main.get_command(app)


def _kinds(annotation: Any) -> Iterator[Any]:
    """The plain types and `Literal`s inside an annotation."""
    origin, inside = get_origin(annotation), get_args(annotation)
    if origin in (None, Literal):
        yield annotation
    else:
        for each in inside[:1] if origin is Annotated else inside:
            yield from _kinds(each)


def _convert_only_if_needed(parameter: Any, is_text: bool, choices: Sequence[str]) -> None:
    """typer passes every value through pydantic, whose import is a fifth of a short command. Text needs none of it."""
    convert = parameter.process_value

    def process(context: Any, value: Any) -> Any:
        if value in (None, (), parameter.default):
            return convert(context, value) if parameter.required else parameter.default
        if is_text:
            return list(value) if isinstance(value, tuple) else value
        if not choices:
            return convert(context, value)
        try:
            return choice(*choices)(value)
        except ValueError as error:
            raise RulebaseError(f"{parameter.opts[0]}: {error}") from error

    if parameter.callback is None:
        parameter.process_value = process
