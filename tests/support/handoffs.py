"""Handoff files: one written by hand, and texts that could confuse the parser."""

from hypothesis import strategies as st

TRICKY = ["---", "status: done", "## 6. Review", "### Verdict", "```", "~~~", "````py", "\\---"]
lines = st.sampled_from([*TRICKY, "", 'a | "b"', "<!--", " ---", "\\\\```", "task: x"]) | st.text(
    st.characters(exclude_categories=["Cc", "Cs", "Zl", "Zp"]), max_size=12
)
texts = st.lists(lines, max_size=8).map("\n".join).map(str.strip).filter(bool)

BY_HAND = """# Squad Handoff

task: add dark mode
Status:  Architect
owner: design

---

## 1. PO Spec
status: done

### Acceptance Criteria

- [x] The toggle switches the theme
*\xa0The choice survives
  a reload
    - in every tab

### Moodboard

```md
## Not a section
```

---

## 5. Review

status: pending

### Verdict

## Notes of our own

Keep these.
"""
