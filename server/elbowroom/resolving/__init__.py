"""Settles the conflicts of one file, as a pure function of its three versions."""
