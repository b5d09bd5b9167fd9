"""Tables, and the parts of a page that a program fills."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def number(value: float) -> str:
    """A number as text, to three digits, or the whole number if that has more."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def require_section(page: Path, name: str) -> None:
    """Check a page's markers. Call it before measuring, so that a missing one does not cost minutes of work."""
    if not page.is_file() or not _section(name).search(page.read_text(encoding="utf-8")):
        raise ValueError(f"{page} needs the markers <!-- {name} --> and <!-- /{name} -->")


def fill_section(page: Path, name: str, content: str) -> None:
    require_section(page, name)
    text = _section(name).sub(lambda _: f"\n{content}\n", page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8", newline="\n")


def _section(name: str) -> re.Pattern[str]:
    return re.compile(f"(?<=<!-- {name} -->).*?(?=<!-- /{name} -->)", re.DOTALL)


def _cell(value: object) -> str:
    return number(value) if isinstance(value, int | float) else " ".join(str(value).split()).replace("|", r"\|")
