"""Limits on spend that hold across jobs: reserve, meter, settle."""
