task_id: calibrate-row-7
executing_machine: SHED-PC
status: completed
exit_code: 0
completed_at: "2026-02-04T06:05:00Z"
stdout: "12 probes read"
stderr:
