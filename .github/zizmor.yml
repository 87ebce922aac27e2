rules:
  self-repository:
    # These must run the Action as the default branch has it, not as the event's commit does.
    ignore: [squad.yml, squad-fleet.yml]
