"""The entry point. Only the chosen command's module is imported, so that the others cost no time."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from biorelay_cli.streams import OutputError, standard_streams
from biorelay_cli.usage import FAILED, WRONG_USAGE, Parser, UsageError, no_such
from biorelay_cli.views.messages import note
from biorelay_contracts import __version__
from biorelay_contracts.environment import Environment, SettingsError
from biorelay_contracts.wording import did_you_mean

COMMANDS = {
    "call": "Search or look up something with one operation.",
    "annotate": "Add identifiers and facts to a table of genes, compounds or proteins.",
    "enrich": "Find the enriched terms of a table's hits, with a plot and a network.",
    "index": "List, build or remove the local indexes, which answer without a request.",
    "mcp": "Serve the operations to AI agents.",
    "serve": "Serve the page for tables, MCP and plain HTTP, to you or to a whole lab.",
    "token": "Add, list or revoke the tokens of those who call over HTTP.",
    "login": "Send all calls through a lab's server, with your token.",
    "logout": "Forget the lab's server and your token.",
    "worker": "Answer calls that arrive over NATS, as part of a fleet.",
    "status": "Show the workers, quotas and queues.",
    "unblock": "Lift the pause of a source that had blocked this address.",
    "cache": "Show or clear the cache.",
    "doctor": "Check the settings and the sources.",
    "simulate": "Imitate the sources on this machine.",
    "demo": "Take a short tour, which needs no network.",
    "completion": "Print the script that makes Tab complete commands in a shell.",
}

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    if "_ARGCOMPLETE" in os.environ:
        from biorelay_cli.commands.completion import complete

        complete(lambda chosen: build_parsers(chosen)[0])
    try:
        with standard_streams():
            options = _parse(sys.argv[1:] if arguments is None else arguments)
            _configure_logging()
            return int(options.run(options))
    except (SettingsError, UsageError) as error:
        note(f"biorelay: {error}")
        return WRONG_USAGE
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if _find(BrokenPipeError, error):
            return 0
        fault = _find(OutputError, error) or _fault_of_the_machine(error)
        if not fault:
            raise
        note(f"biorelay: {fault}")
        return FAILED


def _find(kind: type[Exception], error: Exception) -> Exception | None:
    """The error if it is of this kind, or the first such member if it is a group."""
    if isinstance(error, ExceptionGroup):
        return next(filter(None, (_find(kind, member) for member in error.exceptions)), None)
    return error if isinstance(error, kind) else None


def _fault_of_the_machine(error: Exception) -> Exception | None:
    """An error that names the cause, if that is a full disk, the limit on open files or another missing part."""
    from biorelay_contracts.errors import ServiceUnavailableError
    from biorelay_contracts.resources import resource_error

    return _find(ServiceUnavailableError, error) or resource_error(error)


def build_parsers(chosen: str) -> tuple[Parser, Parser | None]:
    """The parser of the whole command line, and that of the chosen command if there is one."""
    parser = Parser(
        prog="biorelay",
        description="Ask PubChem, STRING, NCBI Entrez and their neighbours under one shared quota.",
        epilog="Start with `biorelay demo`, or `biorelay call search_compounds query=aspirin`.",
    )
    parser.add_argument("--version", action="version", version=f"biorelay {__version__}", help="Show the version.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, conflict_handler="resolve")
        if name == chosen:
            module = importlib.import_module(f"biorelay_cli.commands.{name}")
            module.add_arguments(command)
            command.examples = module.EXAMPLES
            command.set_defaults(run=module.run)
    return parser, commands.choices.get(chosen)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    chosen, *rest = arguments or ["--help"]
    parser, command = build_parsers(chosen)
    if command:
        options, unknown = command.parse_known_intermixed_args(rest)
        if unknown:
            raise _unknown_word(unknown[0], command, options)
        return options
    if chosen.startswith("-"):
        parser.parse_args([chosen])
    raise _unknown_command(chosen)


def _unknown_word(word: str, command: Parser, options: argparse.Namespace) -> UsageError:
    from biorelay_contracts.catalogue import OPERATIONS
    from biorelay_contracts.validation import closest

    option, _, value = word.partition("=")
    operation = OPERATIONS.get(getattr(options, "operation", ""))
    meant = closest(option, [*operation.arguments, *command.options]) if operation else None
    if operation and meant in operation.arguments:
        from biorelay_cli.arguments import suggest_argument

        return UsageError(f"Arguments take no dashes. {suggest_argument(operation, meant, value)}")
    if word.startswith("-"):
        return UsageError(no_such("option", option, command.options))
    return UsageError(f"The command does not expect the word {word!r}. See `{command.prog} --help`.")


def _unknown_command(name: str) -> UsageError:
    from biorelay_contracts.catalogue import OPERATIONS

    if name in OPERATIONS:
        return UsageError(f"{name} is an operation. {did_you_mean(f'`biorelay call {name}`')}")
    return UsageError(no_such("command", name, COMMANDS))


def _configure_logging() -> None:
    from biorelay_cli.logs import configure_logging
    from biorelay_contracts.settings import warn_of_misspelt_settings

    configure_logging(Environment(os.environ))
    warn_of_misspelt_settings(os.environ)
