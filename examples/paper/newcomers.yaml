# Can a newcomer learn the code from its use alone? It takes the observer's seat after round 14, is shown
# the last 0, 1, 5 or 10 rounds and no postmortem, and plays 11 more with none. Run founders.yaml first.
# With no seat to replace, the team plays on as it was, which is the control.
name: newcomers
fork: {of: founders, round_start: 15, rounds_after: 10}
knobs: {postmortem_disabled_at_start: true}
grid:
  fork.replace: [null, field_observer]
  fork.history_from_round: [15, 14, 10, 5]
metrics: [round_success]
