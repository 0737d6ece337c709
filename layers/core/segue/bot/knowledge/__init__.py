"""The help centre: finds the article, and the passage in it, that answers a question."""
