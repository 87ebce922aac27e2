"""Asks people before an outward action, and remembers what they answered.

Start at `gate.PolicyGate.permit`. It stores `requests`, and tells `slack` about them. `comments`
shows them on GitHub, and turns a writer's reply into a decision.
"""
