"""Synthesis: what a core takes of a chip, and how fast it runs there."""
