"""Scores and tables for people to read."""
