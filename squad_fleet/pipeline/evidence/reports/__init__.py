"""Reads what each test runner says about every test."""
