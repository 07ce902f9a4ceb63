"""From a folder to a linked image, and what can be read from that."""
