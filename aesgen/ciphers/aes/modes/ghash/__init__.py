"""GHASH (SP 800-38D), in shares. Its two kernels are in chained.py and powers.py."""
