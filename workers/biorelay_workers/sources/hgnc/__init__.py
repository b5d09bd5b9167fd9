"""HGNC's REST service: the approved names of human genes."""
