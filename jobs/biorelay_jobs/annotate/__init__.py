"""Annotating genes, compounds or proteins with identifiers and facts.

table.py     `annotate`: from a file to the annotated file, its provenance and a summary
values.py    `annotate_values`: the same for a list from Python
guessing.py  tells the column, its kind and the result's name, where they are plain
kinds.py     describes what a column can hold, and the operations that answer for it
plan.py      turns the kind of column and the fields wanted into steps
fields.py    takes the cells of those fields from records
job.py       runs the steps, and builds a row for each value
journal.py   keeps the answers on disk, so that an interrupted job can resume
earlier.py   decides whether a result refreshes one that the table holds, or stands beside it
picks.py     reads the candidates that a person has picked for ambiguous rows
review.py    collects the values that need a look
keeping.py   decides what stays of a row's earlier cells
"""
