"""The `automem` command."""
