"""Replies in the formats that people and their programs read.

text.py      safe printing of messages and JSON
rows.py      CSV and TSV, from the rows that `biorelay_contracts.rows` makes
graphs.py    networks as GraphML; `GRAPH_BUILDERS` lists the replies that are networks
tables.py    rows fitted to a terminal's width
terminal.py  a whole reply on a terminal; `_VIEWS` lists the replies with a view of their own

The last two load rich, which is slow to import, so import them only where they are used.
"""
