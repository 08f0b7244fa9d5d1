# How small a character budget can a fixed code live with, on a clean channel and a noisy one? No key is needed.
name: budget
scenario: veyru
config: knobs_default
provider: builtin
model: reference
knobs: {round_count: 6, postmortem_enabled: false, postmortem_after_swap: false}
grid:
  round_time_budget_seconds: [10, 25, 150]
  channel_noise_level: [0, 0.05]
seeds: [1, 2, 3, 4, 5]
metrics: [round_success, mean_chars_per_round]
