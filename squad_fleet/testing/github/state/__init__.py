"""What the fake GitHub holds, and how it changes. Nothing here checks permissions.

Start at `repository.FakeRepo`. A method that takes `by` does what that person would do on the
website, and sends the same webhooks.
"""
