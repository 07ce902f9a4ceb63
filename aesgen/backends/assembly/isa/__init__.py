"""One module for each instruction set."""
