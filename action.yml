name: progfix
description: After red tests, look for a small patch and suggest it on the pull request.
inputs:
  args:
    description: Arguments of `progfix repair`, split as a shell splits them, with nothing expanded.
    default: --budget 120
  python:
    description: The interpreter that runs the tests.
    default: python
  working-directory:
    description: Where the project is.
    default: .
  token:
    description: It needs `pull-requests write` to comment. Without that, the findings go to the job's summary.
    default: ${{ github.token }}
  author:
    description: The account that the token comments as. Only its comments are updated.
    default: github-actions[bot]
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with: {python-version: "3.12", update-environment: false}
    - name: Install progfix
      shell: bash
      env:
        OWN_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$OWN_PYTHON" -I -m venv "$RUNNER_TEMP/progfix"
        "$RUNNER_TEMP/progfix/bin/pip" install -q "$GITHUB_ACTION_PATH[github]"
    - name: Look for a patch
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGFIX_ARGS: ${{ inputs.args }}
        PROGFIX_PYTHON: ${{ inputs.python }}
      run: |
        rm -f "$RUNNER_TEMP/progfix/comment.md"
        xargs "$RUNNER_TEMP/progfix/bin/progfix" repair --python "$PROGFIX_PYTHON" --json \
          --markdown "$RUNNER_TEMP/progfix/comment.md" <<<"$PROGFIX_ARGS" >"$RUNNER_TEMP/progfix/result.json" ||
          test -s "$RUNNER_TEMP/progfix/result.json"
    - name: Comment
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        PROGFIX_AUTHOR: ${{ inputs.author }}
      run: |
        "$RUNNER_TEMP/progfix/bin/python" -I -m progfix.report.github \
          "$RUNNER_TEMP/progfix/result.json" "$RUNNER_TEMP/progfix/comment.md"
