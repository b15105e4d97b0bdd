"""Recall: gather candidates, rank them, follow their links."""
