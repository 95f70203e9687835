"""A command's help, with its options under headings and an example that can be pasted."""

import re
from typing import Any

from typer.core import TyperCommand


class SectionedCommand(TyperCommand):
    def get_help_option(self, ctx: Any) -> Any:
        if option := super().get_help_option(ctx):
            option.default = False  # typer would import pydantic to convert None
        return option

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(str(each.metavar or each.name) for each in self.params if _is_argument(each)), "[OPTIONS]"]

    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        in_shell = all(each.name != "kb" for each in self.params)
        for paragraph in (self.help or "").split("\n\n"):
            formatter.write_paragraph()
            if paragraph.startswith("rulebase "):
                example = re.sub(r"(?m)^rulebase (\w+) \S+", r"\1", paragraph) if in_shell else paragraph
                formatter.write("".join(f"  {line}\n" for line in example.splitlines()))
            else:
                with formatter.indentation():
                    formatter.write_text(paragraph)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for each in self.get_params(ctx):
            if _is_argument(each):
                sections["Arguments"].append((str(each.metavar or each.name), getattr(each, "help", "") or ""))
            elif record := each.get_help_record(ctx):
                sections.setdefault(getattr(each, "rich_help_panel", None) or "Options", []).append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def _is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")
