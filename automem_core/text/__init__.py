"""Reading text without a chat model."""
