"""The model loop, its tools and what it costs."""
