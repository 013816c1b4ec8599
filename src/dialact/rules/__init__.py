"""The rule language: syntax tree, parser and printers."""

from dialact.rules.parser import Parser
from dialact.rules.printer import format_condition, format_line, format_rule
from dialact.rules.syntax import AnyRule, Condition, Counts, Directive, Rule, Template, Value, Variable, WeightedRule

__all__ = [
    "AnyRule",
    "Condition",
    "Counts",
    "Directive",
    "Parser",
    "Rule",
    "Template",
    "Value",
    "Variable",
    "WeightedRule",
    "format_condition",
    "format_line",
    "format_rule",
]
