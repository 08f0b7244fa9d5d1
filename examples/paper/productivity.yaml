# Can a team say what it has never said, and does that depend on its budget?
# After each run, its own agents encode and decode combinations that were never sent.
name: productivity
scenario: veyru
config: knobs_baseline_budget_150
provider: anthropic
model: claude-sonnet-4-6
knobs: {round_count: 15}
grid:
  round_time_budget_seconds: [150, 250, 450, 800, 2000]
seeds: [1, 2, 3, 4, 5]
metrics: [productivity, round_success]
probe_replicas: 1
