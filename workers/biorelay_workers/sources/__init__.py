"""One package per source, named as in the catalogue. Each has the module `service` and, with an API, `upstream`."""
