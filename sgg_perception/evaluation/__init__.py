"""Scoring, comparing and tuning."""
