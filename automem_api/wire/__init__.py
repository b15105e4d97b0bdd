"""The shapes of requests and replies. They follow AutoMem's, so that its clients work unchanged."""
