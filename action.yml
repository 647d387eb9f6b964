name: trueup
description: Checks or plans a Terraform configuration's DNS, and keeps one comment on the pull request up to date.

inputs:
  command:
    description: check or plan.
    default: check
  working-directory:
    description: The folder of the root module.
    default: .
  arguments:
    description: More options for the command, quoted as in a shell. Nothing is expanded.
    default: ""
  init-arguments:
    description: More options for the init before a plan, or the get before a check.
    default: ""
  plan-json:
    description: For check, the JSON of a Terraform plan, named from the working directory.
    default: ""
  sarif-file:
    description: For check, where to write SARIF, named from the top of the workspace.
    default: ""
  label:
    description: Gives this run a comment of its own, where several runs of one command share a working directory.
    default: ""
  github-token:
    description: The token that writes the comment. If it is empty, no comment is written.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: The exit code of trueup.
    value: ${{ steps.trueup.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    # In a container or on a self-hosted runner, that Python finds its library only by LD_LIBRARY_PATH.
    # Without -I, Python would import a venv.py or a pip.py of the pull request.
    - name: Install trueup
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv --clear "$RUNNER_TEMP/trueup"
        "$RUNNER_TEMP/trueup/bin/python" -I -m pip install --quiet \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - id: trueup
      name: Run trueup
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_INIT_ARGUMENTS: ${{ inputs.init-arguments }}
        INPUT_PLAN_JSON: ${{ inputs.plan-json }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        exec "$RUNNER_TEMP/trueup/bin/python" "$GITHUB_ACTION_PATH/scripts/github_action.py"
