"""Shows that a restructuring changes nothing for users, by comparing recordings of all tests.

PINS=/tmp/a script/test -p tests.pins.record     # twice before the change, once after
python -m tests.pins.compare /tmp/a /tmp/b /tmp/after
"""
