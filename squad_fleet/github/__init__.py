"""The only code that talks to GitHub.

Start at `client.GitHub`, the first argument of nearly every function here. Each subject has a
module (`issues`, `comments`, `pulls`, ...) that calls githubkit's endpoint methods and returns the
lenient types of `models`. A request then travels down through `client`, `transport` and `http`.

Whatever creates something goes through `ensure`, and is found again by its `markers`.
"""
