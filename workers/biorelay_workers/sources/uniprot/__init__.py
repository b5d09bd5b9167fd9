"""UniProt's REST API: proteins, and the links between them and their genes."""
