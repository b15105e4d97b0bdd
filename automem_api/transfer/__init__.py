"""Moving a store out and in."""
