"""ClinicalTrials.gov's API, version 2."""
