"""ChEMBL's data web services."""
