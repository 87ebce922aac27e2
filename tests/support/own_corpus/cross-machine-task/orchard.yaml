id: calibrate-row-7
source_machine: SHED-PC
target_machine: ANY
priority: low
task_type: calibration
created_at: "2026-02-04T06:00:00Z"
description: |
  Read each probe twice.
payload:
  command: "python calibrate.py 'row 7'"
status: pending
