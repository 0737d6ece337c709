"""What follows from the log's stream: reports, recovery checks and the handover list."""
