"""Real nodes and real clients under faults, judged by the checker that judges the simulation."""
