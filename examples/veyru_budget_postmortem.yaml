# The budget × postmortem study of veyru: 4 cells of 10 runs, 15 rounds each.
# It calls real models. Price it with --dry-run, then run it with --max-cost.
name: veyru-budget-postmortem
scenario: veyru
config: knobs_baseline_budget_150
provider: anthropic
model: claude-sonnet-4-6
knobs: {round_count: 15, postmortem_after_swap: false}
grid:
  round_time_budget_seconds: [150, 2000]
  postmortem_enabled: [false, true]
seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
metrics: [round_success, mean_chars_per_round]
