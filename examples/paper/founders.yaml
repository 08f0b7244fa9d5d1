# The teams that the newcomer studies fork: 14 rounds with postmortems, in which to make a code.
name: founders
scenario: veyru
config: knobs_baseline_budget_250
provider: anthropic
model: claude-sonnet-4-6
knobs: {round_count: 14}
seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
metrics: [round_success]
