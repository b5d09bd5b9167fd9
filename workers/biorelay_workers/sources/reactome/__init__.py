"""Reactome's Content Service."""
