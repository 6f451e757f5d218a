"""Graphs as pictures and markers."""
