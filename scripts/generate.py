"""Writes everything that follows from the sources' contracts: `python -m scripts.generate`."""

from collections.abc import Callable, Iterator
from pathlib import Path

from scripts import generate_directory


def renderers() -> Iterator[tuple[Path, Callable[[], str]]]:
    """Each generated file, and the function that returns its text."""
    yield generate_directory.TARGET, generate_directory.render

    # These import the catalogue, which reads the directory, so that has to be written first.
    from scripts import generate_asyncapi, generate_client, generate_compose, generate_reference, generate_source_tables

    yield generate_client.TARGET, generate_client.render
    yield generate_reference.TARGET, generate_reference.render
    yield generate_asyncapi.TARGET, generate_asyncapi.render
    yield generate_source_tables.INDEX, generate_source_tables.render_index
    yield generate_source_tables.README, generate_source_tables.render_readme
    yield generate_compose.TARGET, generate_compose.render


if __name__ == "__main__":
    for path, render in renderers():
        path.write_text(render(), encoding="utf-8", newline="\n")
