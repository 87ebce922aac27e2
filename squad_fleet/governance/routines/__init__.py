"""Decides when routines and triggers fire, and sees each firing through, once."""
