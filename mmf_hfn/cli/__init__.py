"""The `mmf_hfn` command."""
