"""Writes the directory by which the catalogue finds an operation without importing every source."""

from pathlib import Path

from biorelay_contracts.sources import SOURCE_NAMES, load_operation, load_source

TARGET = Path(__file__).parents[1] / "contracts/biorelay_contracts/directory.py"

_HEAD = '"""What is known of a source without importing it. `python -m scripts.generate` writes this file."""\n'


def render() -> str:
    sources = [load_source(name) for name in SOURCE_NAMES]
    titles = {source.name: source.title for source in sources}
    homes = {operation.name: source.name for source in sources for operation in source.operations}
    for name, home in homes.items():
        load_operation(home, name)  # This fails unless the operation's constant is its name in capitals.
    return "\n".join([_HEAD, _assignment("TITLE_OF_SOURCE", titles), _assignment("SOURCE_OF_OPERATION", homes)])


def _assignment(name: str, values: dict[str, str]) -> str:
    lines = "".join(f'    "{key}": "{value}",\n' for key, value in values.items())
    return f"{name} = {{\n{lines}}}\n"
