"""Hands work to another squad: what is asked, whether it may be sent, and sending it."""
