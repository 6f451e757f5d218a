"""One HTML file that shows a run, and needs no network."""

from sgg_perception.offline.report.page import Report

__all__ = ["Report"]
