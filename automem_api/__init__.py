"""System 1: the HTTP API that agents use by day."""
