"""Files: downloads, archives, text, checksums, atomic writes, and progress on the terminal."""
