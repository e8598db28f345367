# Runs the suite, shows its report, and keeps each run's record on a branch of its own.
name: check

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions: {}

env:
  RECORDS_BRANCH: history-records

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      recorded: ${{ steps.record.outputs.artifact-id != '' }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The records' branch, and the commits by which runs are put in order.
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: pip install --editable .
      - name: Restore the history
        run: |
          mkdir -p twinlens-history
          if git rev-parse --quiet --verify "origin/$RECORDS_BRANCH"; then
            git archive "origin/$RECORDS_BRANCH" | tar -x -C twinlens-history
          fi
          touch "$RUNNER_TEMP/restored"
      - run: twinlens check
      - name: Show the summary, and set the new record aside
        if: ${{ !cancelled() }}
        run: |
          mkdir -p "$RUNNER_TEMP/record"
          find twinlens-history -maxdepth 1 -name '*.json' -newer "$RUNNER_TEMP/restored" \
            -exec cp {} "$RUNNER_TEMP/record" \;
          cat twinlens-out/summary.md >> "$GITHUB_STEP_SUMMARY"
          twinlens history | tee twinlens-out/history.txt
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-${{ github.run_attempt }}
          path: twinlens-out
      - uses: actions/upload-artifact@v4
        id: record
        if: ${{ !cancelled() }}
        with:
          name: record
          path: ${{ runner.temp }}/record
          overwrite: true
          retention-days: 7

  runtimes:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: pip install --editable .
      - run: sudo apt-get update && sudo apt-get install -y pocl-opencl-icd oclgrind
      - run: twinlens check --device debian --no-history
      - run: python .ci/simulate.py

  # The only job that may write runs none of the repository's code. It has no concurrency group,
  # since a group cancels all but one of the jobs that wait, and their records would be lost.
  keep-history:
    needs: check
    if: ${{ !cancelled() && needs.check.outputs.recorded == 'true' && github.event_name != 'pull_request' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: record
          path: ${{ runner.temp }}/record
      - name: Push the record
        # No two records share a name, so a push that loses a race starts again from the winner's.
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          for attempt in $(seq 20); do
            if git fetch --depth 1 origin "$RECORDS_BRANCH"; then
              git switch --force --detach FETCH_HEAD
            else
              git switch --orphan "first-$attempt"
            fi
            cp "$RUNNER_TEMP"/record/*.json .
            git add .
            git commit --allow-empty --message "Record run $GITHUB_RUN_ID"
            git push origin "HEAD:refs/heads/$RECORDS_BRANCH" && exit 0
            sleep $((RANDOM % attempt))
          done
          exit 1
