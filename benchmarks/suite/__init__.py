"""The default for tables, on twelve real ones."""
