"""Ensembl's REST service: features, the Variant Effect Predictor and orthologs."""
