"""Views of results, for the terminal and as HTML."""
