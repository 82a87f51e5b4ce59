"""One reader per vector format. Each yields chunks, so none needs the whole space in memory."""
