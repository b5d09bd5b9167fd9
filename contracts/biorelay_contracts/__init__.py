"""What callers and workers agree on: identifiers, envelopes, operations and headers. No I/O."""

__version__ = "0.2.0"
