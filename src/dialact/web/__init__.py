"""The two servers: the review page and the tagging service."""
