"""The command as a process of its own, spared the work of Python's and of libraries that biorelay has no use for."""

import atexit
import gc
import os
import sys
import warnings

from biorelay_cli.main import main

_SERVERS = ("worker", "mcp", "serve", "simulate")


def run() -> int:
    """Run the command line. Once every exit handler is done, the process ends without taking its objects apart."""
    status: int | None = None

    @atexit.register  # The first to be registered runs last.
    def end_at_once() -> None:
        if status is not None:
            os._exit(status)

    _tune_libraries()
    _tune_garbage_collection(is_server=any(command in _SERVERS for command in sys.argv[1:2]))
    status = main()
    return status


def _tune_libraries() -> None:
    # NumPy would start a thread for each core, which spins for a while. Nothing here multiplies large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Beautiful Soup only decodes text here, so it does without its CSS selectors and its guesses at an encoding.
    for unused in ("soupsieve", "chardet", "charset_normalizer"):
        sys.modules.setdefault(unused, None)  # type: ignore[arg-type]
    for complaint in ("The soupsieve package is not installed", "Unable to find acceptable character detection"):
        warnings.filterwarnings("ignore", complaint)


def _tune_garbage_collection(*, is_server: bool) -> None:
    if is_server:
        # At Python's default, the objects of every open call are scanned several times before the call frees them.
        gc.set_threshold(20_000)
    else:
        # These mostly import modules and keep what they build. Collecting garbage would take a quarter of their time.
        gc.set_threshold(500_000)
