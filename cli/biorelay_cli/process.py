"""The command as a process of its own, spared the work of Python's and of libraries that biorelay has no use for."""

import atexit
import gc
import os
import sys
import warnings
from contextlib import suppress

from biorelay_cli.main import main

_SERVERS = ("worker", "mcp", "serve", "simulate")


def run() -> int:
    """Run the command line. Once every exit handler is done, the process ends without taking its objects apart."""
    status: int | None = None

    @atexit.register  # The first to be registered runs last.
    def end_at_once() -> None:
        if status is None:
            gc.freeze()  # Python ends as usual after `--help` or a crash, but need not collect garbage first.
            return
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(status)

    command = sys.argv[1] if sys.argv[1:] else ""
    _tune_libraries(command)
    _tune_garbage_collection(command)
    status = main()
    return status


def _tune_libraries(command: str) -> None:
    # NumPy would start a thread for each core, which spins for a while. Nothing here multiplies large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Beautiful Soup only decodes text here, so it does without its CSS selectors and its guesses at an encoding.
    _hide("soupsieve")
    warnings.filterwarnings("ignore", "The soupsieve package is not installed")
    if command == "annotate":  # Other commands may import GSEApy, whose `requests` needs a detector.
        _hide("chardet")
        _hide("charset_normalizer")


def _hide(module: str) -> None:
    sys.modules.setdefault(module, None)  # type: ignore[arg-type]


def _tune_garbage_collection(command: str) -> None:
    if command in _SERVERS:
        # At Python's default, the objects of every open call are scanned several times before the call frees them.
        gc.set_threshold(20_000)
    else:
        # These mostly import modules and keep what they build. Collecting garbage would take a quarter of their time.
        gc.set_threshold(500_000)
