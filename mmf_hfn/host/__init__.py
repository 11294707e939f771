"""Finding MMF, and making both versions import and run on today's libraries. Nothing that MMF documents changes."""
