# Do models with open weights make a code as closed ones do?
# Give the open model's address in SELF_HOSTED_BASE_URLS, and its price with --price.
name: open_and_closed
scenario: veyru
config: knobs_baseline_budget_150
knobs: {round_count: 15}
grid:
  model:
    - {provider: anthropic, model: claude-sonnet-4-6}
    - {provider: openai, model: gpt-5.4}
    - {provider: self-hosted, model: meta-llama/Llama-3.3-70B-Instruct}
  round_time_budget_seconds: [150, 450, 2000]
seeds: [1, 2, 3, 4, 5]
metrics: [round_success, mean_chars_per_round, perplexity]
