"""What squad knows about each programming language, in one file per language.

Start at `language.Language`, then read `go.py` as a short example. To add a language, write such a
file and list it in `catalog`. Other packages read `catalog.LANGUAGES` and `catalog.ALL`.
"""
