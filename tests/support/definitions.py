"""SQUAD.md files for tests."""

from squad_fleet.core.files import Folder
from squad_fleet.governance.definitions.reader import read_squad
from tests.support.repos import write

PATH = ".agents/squads/research/SQUAD.md"

FULL = """\
---
name: research
mission: Find out what users need

context:
  mcp: [notes]
  skills:
    - interviews
  memory:
    load:
      - research/*
  model:
    default: sonnet
    expensive: opus
    cheap: haiku
  budget:
    daily: 30
    weekly: 150
---

# Squad: Research

## Slack Channel
`#squad-research` - findings

## Approvals

```yaml
approvals:
  channel: "#research"
  notify: ["@maintainer"]
  policy:
    auto:
      - memory.update
    notify:
      - pr.create
    approve:
      - commit.push
    confirm:
      - api.external
  thresholds:
    spend_approval: 50.00
    bulk_actions: 10
```

## Agents

| Agent | Schedule | Role |
|-------|----------|------|
| scanner | Mon/Thu 8am | Scan the forums |
| scorer | Daily | Rank the requests |

## Triggers

```yaml
triggers:
  - name: cost-alert
    agent: scorer
    condition: |
      SELECT value > 100 FROM latest_metrics
    cooldown: 6 hours
    priority: 1
    context:
      Alert-Type: spike
  - name: nightly
    agent: scanner
    condition: "cron: 0 2 * * *"
  - name: red-build
    agent: scanner
    condition: "event: ci.failed"
```

## Routines

```yaml
routines:
  - schedule: "0 8 * * 1,4"
    name: pulse
    agents:
      - scanner
    model: sonnet
```

## Budget

| Priority | Share |
|---|---|
| Interviews | 60% |
| Forums | 40% |

## Output

- `research/reports/` - Weekly reports

## Goals

- [ ] Four briefs a month (progress: 1 of 4)
- [x] Ranking works
"""


def read(folder, text, others=None):
    """Write a SQUAD.md and other files into a folder, and read the squad."""
    write(folder, {PATH: text, **(others or {})})
    return read_squad(Folder(folder), PATH)


def definition(budget=None, approvals=None, more=""):
    """Return the smallest SQUAD.md with these YAML values."""
    front = [f"budget: {budget}"] * bool(budget) + [f"approvals: {approvals}"] * bool(approvals)
    lines = ["---", "name: research", *front, "---", "## Agents", "| Agent | Role |", "|-|-|"]
    return "\n".join([*lines, "| scanner | Scan the forums |", "", more])
