"""The records that several sources share, so that they agree with each other, and readers for data files."""

import csv
import tomllib
from pathlib import Path
from typing import Any


def read_toml(module_file: str) -> dict[str, Any]:
    """The TOML file that lies beside a module and has its name. Pass `__file__`."""
    return tomllib.loads(Path(module_file).with_suffix(".toml").read_text(encoding="utf-8"))


def read_csv(module_file: str) -> list[dict[str, str]]:
    """The rows of the CSV file that lies beside a module and has its name. Pass `__file__`."""
    return list(csv.DictReader(Path(module_file).with_suffix(".csv").read_text(encoding="utf-8").splitlines()))
