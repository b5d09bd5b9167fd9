"""Default settings. They stand apart so that the command line can show them without loading the server."""

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8750
DEFAULT_LATENCY = 0.15
