"""Running a plan: the scheduler, the control settings, and steps."""
