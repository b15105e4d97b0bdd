"""Judgement: one seam, with a local and a model-backed side."""
