"""Builds the use cases from the host and joins the features to each other."""
