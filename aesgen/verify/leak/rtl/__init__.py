"""The same test on a processor's own RTL, under Verilator: every signal, in every cycle."""
