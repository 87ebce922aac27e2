"""What tests of more than one folder share: fixtures, sample data and helpers.

Start at `fixtures`. A test folder imports from here, and never from another test folder.
"""
