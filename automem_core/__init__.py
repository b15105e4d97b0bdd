"""What day and night share: the record, its stores, text analysis and the embedder."""
