"""The default model in use: its speed, its exported form and its server."""
