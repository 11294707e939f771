"""Finding MMF, and every line that knows an MMF version or mends one."""
