# Can a model that is too weak to make a code still learn one? Compare it with newcomers.yaml's cells.
# Run founders.yaml first. Give the model's address in SELF_HOSTED_BASE_URLS, and its price with --price.
name: weaker_newcomer
fork: {of: founders, round_start: 15, rounds_after: 10, replace: field_observer}
provider: self-hosted
model: meta-llama/Llama-3.3-70B-Instruct
knobs: {postmortem_disabled_at_start: true}
grid:
  fork.history_from_round: [15, 14, 10, 5]
metrics: [round_success]
