name: pullwarden
description: Validate, repair and review a pull request, with no server and no database.
branding:
  icon: shield
  color: blue

inputs:
  marker-secret:
    description: A random secret that signs the state kept in our checks. Every workflow shares one bot identity.
    required: true
  github-token:
    description: The token to read and write with. `@pullwarden apply` needs an App's.
    default: ${{ github.token }}
  pr-number:
    description: The pull request, for a manual run or any other event that names none.
  model:
    description: The model, as `AGENT_MODEL` spells it. Pass its key through `env`.
  skill:
    description: The skills to run in place of the policy's, separated by commas.
  check-name:
    description: A name for this job's review check. A job that has one only reviews.
  review:
    description: "`true` or `false`. Unset, reviews are on if `model`, `skill` or `check-name` is given."
  autofix:
    description: "`true` lets a label ask for the title and description to be repaired."
  policy:
    description: The `spec` of a PullRequestPolicy, as YAML.
  sarif:
    description: SARIF files from your own linters, one a line, for the reviewer to weigh as evidence.
  sandbox:
    description: "`bubblewrap` lets findings' tests run, with no token and no network. It is installed if need be."
  sandbox-venv:
    description: A Python virtual environment for those tests. Build it from the base branch.
  sandbox-node-modules:
    description: A `node_modules` folder for those tests. Build it from the base branch.
  sandbox-folders:
    description: More read-only folders for those tests, one a line, such as a Go root.
  sandbox-token:
    description: A separate, read-only token for the managed agent. It never gets `github-token`.

outputs:
  verdict:
    description: "`pass`, `fail`, `held`, `skipped` or `error`."
    value: ${{ steps.reconcile.outputs.verdict }}
  validate:
    description: The validate check's conclusion, if there is one.
    value: ${{ steps.reconcile.outputs.validate }}
  review:
    description: The review check's conclusion, if there is one.
    value: ${{ steps.reconcile.outputs.review }}
  cost-usd:
    description: What this run spent on models, in dollars.
    value: ${{ steps.reconcile.outputs.cost-usd }}

# Every step stays out of the workspace, which may hold a pull request's code.
runs:
  using: composite
  steps:
    - id: install
      name: Install pullwarden
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        if ! program=$(command -v pullwarden); then
          venv="$RUNNER_TEMP/pullwarden-venv"
          program="$venv/bin/pullwarden"
        fi
        if [[ ! -x $program ]]; then
          if ! python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "::error title=pullwarden::Python 3.11 or later is needed. Run actions/setup-python first."
            exit 2
          fi
          python3 -I -m venv "$venv"
          "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-compile \
            --no-deps --requirement "$GITHUB_ACTION_PATH/requirements/runtime.txt" "$GITHUB_ACTION_PATH"
        fi
        echo "program=$program" >>"$GITHUB_OUTPUT"

    # A failure here is only a warning: the review's check then says why no test ran.
    - id: sandbox
      name: Prepare the sandbox
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        INPUT_SANDBOX: ${{ inputs.sandbox }}
      run: |
        shopt -s nocasematch
        [[ ${INPUT_SANDBOX:-$SANDBOX} == *bubblewrap* ]] || exit 0
        # A runner of your own outlives the job, so its packages and settings are left to you.
        [[ $RUNNER_ENVIRONMENT == github-hosted && $RUNNER_OS == Linux ]] || exit 0
        if ! command -v bwrap >/dev/null; then
          { sudo -n apt-get update -qq && sudo -n apt-get install -qq -y bubblewrap; } ||
            echo "::warning title=pullwarden::bubblewrap could not be installed."
        fi
        restriction=kernel.apparmor_restrict_unprivileged_userns
        if [[ $(sysctl -n "$restriction" 2>/dev/null) == 1 ]]; then
          sudo -n sysctl -q "$restriction=0" ||
            echo "::warning title=pullwarden::AppArmor still keeps bubblewrap from starting."
        fi

    - id: reconcile
      name: Reconcile
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        INPUT_MARKER_SECRET: ${{ inputs.marker-secret }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_PR_NUMBER: ${{ inputs.pr-number }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_SKILL: ${{ inputs.skill }}
        INPUT_CHECK_NAME: ${{ inputs.check-name }}
        INPUT_REVIEW: ${{ inputs.review }}
        INPUT_AUTOFIX: ${{ inputs.autofix }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_SANDBOX_VENV: ${{ inputs.sandbox-venv }}
        INPUT_SANDBOX_NODE_MODULES: ${{ inputs.sandbox-node-modules }}
        INPUT_SANDBOX_FOLDERS: ${{ inputs.sandbox-folders }}
        INPUT_SANDBOX_TOKEN: ${{ inputs.sandbox-token }}
      run: exec "$PROGRAM" action
