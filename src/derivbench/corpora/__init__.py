"""From raw or tagged text to lines of tokens."""
