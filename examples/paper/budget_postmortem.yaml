# Does a tight budget, with a place to agree on a code, drive a team away from English?
# perplexity needs the metrics-ml extra.
name: budget_postmortem
scenario: veyru
config: knobs_baseline_budget_150
provider: anthropic
model: claude-sonnet-4-6
knobs: {round_count: 15, postmortem_after_swap: false}
grid:
  round_time_budget_seconds: [150, 250, 450, 800, 2000]
  postmortem_enabled: [false, true]
seeds: [1, 2, 3, 4, 5]
metrics: [round_success, mean_chars_per_round, perplexity]
