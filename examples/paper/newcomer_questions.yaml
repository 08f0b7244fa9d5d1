# Do newcomers ask what the code means? This is newcomers.yaml under the same name, with a judged metric,
# so it scores those runs and plays none of them again.
name: newcomers
fork: {of: founders, round_start: 15, rounds_after: 10}
knobs: {postmortem_disabled_at_start: true}
grid:
  fork.replace: [null, field_observer]
  fork.history_from_round: [15, 14, 10, 5]
metrics: [newcomer_questions, round_success]
judge: {provider: anthropic, model: claude-haiku-4-5-20251001}
