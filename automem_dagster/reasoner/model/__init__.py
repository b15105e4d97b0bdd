"""The reasoner that asks a chat model, at OpenAI or any compatible endpoint."""
