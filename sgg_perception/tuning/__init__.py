"""Fits the open-set settings, the confidence and the cuts to validation data."""
