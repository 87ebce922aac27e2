"""A sample spec with stories, acceptance criteria and open questions."""

NEWER = """# Spec — Cart

> Source: plan.md · Scope: 01-cart · Mode: full · Date: 2026-05-30

## Data Model

A line is a price and a count.

## Stories

| # | Story | Size | Depends on | Status |
|---|---|---|---|---|
| S1 | Count items | S | — | done @ 1a2b3c4 (no-op) |
| S2 | Show the total | M | S3 | pending |
| **S3** | Add tax | L | S1 (for the sum) | pending |

### Acceptance Criteria

**S2 — Show the total**
- WHEN the cart changes, the system SHALL show its total
- IF it is empty, THEN the system SHALL show 0

**S3 — Add tax**

- WHEN a total is made, the system SHALL add tax

### Squad Commands

```
/squad "S2 — Show the total: Put it in the "footer". AC: shown; zero."
```

## Open Questions

| Question | Blocks | Owner |
|---|---|---|
| Which rate? | S3 | product |
| Which font? | — | design |

## Verification

**S2 — Show the total**
- checked
"""
