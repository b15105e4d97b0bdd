"""The reasoner that needs no key. It is extractive and cautious."""
