"""What the two XML targets share."""

from rulebase.export.formats.base import Format, one_line
from rulebase.model.model import Model
from rulebase.model.rules import Rule

# A parser turns a bare line break or tab in an attribute into a space.
_ENTITIES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
)


def xml_text(text: str) -> str:
    """For an attribute or an element's content."""
    return text.translate(_ENTITIES)


def xml_comment(text: str) -> str:
    """XML forbids two hyphens together in a comment."""
    return f"<!-- {one_line(text).replace('--', '- -').replace('--', '- -')} -->"


class Markup(Format):
    unwritable = r"\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff"
    text = staticmethod(xml_text)
    comment = staticmethod(xml_comment)

    def remark(self, link: Model, rule: Rule) -> str:
        return xml_comment(self.record(link, rule))
