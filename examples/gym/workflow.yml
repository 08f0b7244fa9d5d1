# A GitHub Actions workflow: copy it to .github/workflows/. It fails a pull request whose boot prompt does
# significantly worse than the one on the base branch, or leaves more trials without a verdict.
# It needs the secret ANTHROPIC_API_KEY, and the variable GLOSSOGEN_SOURCE: git+<this project's URL>@<commit>.
name: Agent Gym

on:
  pull_request:
    paths: [boot-prompt.md]

permissions:
  contents: read

jobs:
  gym:
    runs-on: ubuntu-latest
    env:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      TARGET: scout=model:anthropic/claude-sonnet-4-6
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install glossogen from its repository
        # It is not on PyPI, so the bare name would install something else.
        run: pip install "glossogen @ ${GLOSSOGEN_SOURCE:?set this repository variable to git+URL@COMMIT}"
        env:
          GLOSSOGEN_SOURCE: ${{ vars.GLOSSOGEN_SOURCE }}
      - name: Test both prompts
        # Exit codes 1 and 3 are about single trials. The comparison below decides.
        run: |
          git show HEAD^1:boot-prompt.md > before.md
          cp boot-prompt.md after.md
          for label in before after; do
            glossogen gym run --scenario onboarding --target "$TARGET" --system-prompt "$label.md" \
              --trials 10 --wait 120 --max-cost 5 --label "$label" --junit "results/$label.xml" || [ $? -ne 2 ]
          done
      - run: glossogen gym compare after --baseline before
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gym-results
          path: results
