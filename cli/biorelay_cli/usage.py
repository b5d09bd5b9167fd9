"""What all commands share: exit statuses, the argument parser, and messages about wrong usage."""

import argparse
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

from biorelay_contracts.wording import one_printable_line

FAILED = 1
WRONG_USAGE = 2


class UsageError(Exception):
    """The command line is wrong. The message says what to type."""


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors are short, and point to the help instead of repeating it."""

    examples: Sequence[str] = ()
    """Command lines that end the help. They are never wrapped, so that they can be pasted."""

    write_epilog: Callable[[], str] | None = None
    """Gives an `epilog` that is slow to make, when help is asked for."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(add_help=False, **settings)
        self.add_argument("-h", "--help", action="help", help="Show this help.")

    @property
    def options(self) -> list[str]:
        return [option for option in self._option_string_actions if option.startswith("--")]

    def format_help(self, *args: Any, **kwargs: Any) -> str:
        """The help with its examples. From Python 3.15 on, argparse passes a formatter."""
        if self.write_epilog:
            self.epilog = self.write_epilog()
        text = super().format_help(*args, **kwargs)
        if not self.examples:
            return text
        title = "example" if len(self.examples) == 1 else "examples"
        lines = "".join(f"  {example}\n" for example in self.examples)
        return f"{text}\n{title}:\n{lines}"

    def error(self, message: str) -> NoReturn:
        self.exit(WRONG_USAGE, f"{self.prog}: {one_printable_line(message)}\nSee `{self.prog} --help`.\n")


def add_formula_guard_option(parser: argparse.ArgumentParser) -> None:
    """Add `--no-formula-guard`, which every command that writes CSV or TSV has."""
    parser.add_argument(
        "--no-formula-guard",
        dest="formula_guard",
        action="store_false",
        help="Write CSV and TSV without the apostrophe that keeps a spreadsheet from running text as a formula.",
    )


def no_such(kind: str, name: str, known: Collection[str]) -> str:
    """A message for an unknown name, with the one that was probably meant."""
    from biorelay_contracts.errors import excerpt
    from biorelay_contracts.validation import unknown_name_hint

    return f"There is no {kind} {excerpt(name)!r}. {unknown_name_hint(kind, name, known)}"


def source_name(name: str) -> str:
    """The name of a known source, in lower case. This is the argparse `type` of an argument that names one."""
    from biorelay_contracts.catalogue import SOURCES

    if name.lower() not in SOURCES:
        raise argparse.ArgumentTypeError(no_such("source", name, SOURCES))
    return name.lower()
