"""Files, memory, progress and other plumbing."""
