"""Instruction sets, as the checkers know them."""
