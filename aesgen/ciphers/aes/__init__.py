"""AES, with its modes."""
