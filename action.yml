name: sdkshift
description: Previews on a pull request the code changes that a Pulumi provider SDK bump needs
branding:
  icon: git-pull-request
  color: purple

inputs:
  base:
    description: The revision to compare with. The checkout must hold the merge base (fetch-depth 0).
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  arguments:
    description: More arguments for sdkshift, quoted as in a shell, such as paths or --plan FILE.
    default: ""
  state:
    description: Files from `pulumi stack export`, one on each line, to say what the upgrade will do to those stacks.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  name:
    description: Names the artifact and marks the comment. Give each use in a workflow its own.
    default: sdkshift
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  fail:
    description: Whether the step fails while edits, manual sites, skipped files or endangered resources are left.
    default: "true"
  token:
    description: Used for the comment only. A read-only token leaves the report in the step summary.
    default: ${{ github.token }}
  binary:
    description: An sdkshift to use. By default it is this version's released binary, or else built from this action's source.
    default: ""

outputs:
  pending:
    description: '"true" if edits, manual sites, skipped files or endangered resources are left.'
    value: ${{ steps.preview.outputs.pending }}
  patch:
    description: The path of the patch, or nothing if there are no edits.
    value: ${{ steps.preview.outputs.patch }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        BASE: ${{ inputs.base }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: python3 "$GITHUB_ACTION_PATH/packaging/binary.py" prepare

    - id: cache
      if: steps.source.outputs.needed == 'true' && steps.source.outputs.binary == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/sdkshift-install
        key: sdkshift-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - id: build
      if: steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path . --root "$RUNNER_TEMP/sdkshift-install"

    # Saved now, because the cache's own last step does not run when the job fails.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/sdkshift-install
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: preview
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SDKSHIFT: ${{ inputs.binary || steps.source.outputs.binary || format('{0}/sdkshift-install/bin/sdkshift', runner.temp) }}
        NEEDED: ${{ steps.source.outputs.needed }}
        STATE: ${{ inputs.state }}
        BASE: ${{ inputs.base }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: python3 "$GITHUB_ACTION_PATH/packaging/action.py" preview

    - id: upload
      if: steps.preview.outputs.patch != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.preview.outputs.patch }}
        overwrite: true

    - shell: bash
      env:
        REPORT: ${{ steps.preview.outputs.report }}
        PENDING: ${{ steps.preview.outputs.pending }}
        PATCH_URL: ${{ steps.upload.outputs.artifact-url }}
        PULL_REQUEST: ${{ inputs.comment == 'true' && github.event.pull_request.number || '' }}
        NAME: ${{ inputs.name }}
        TOKEN: ${{ inputs.token }}
      run: python3 "$GITHUB_ACTION_PATH/packaging/action.py" publish

    - if: inputs.fail == 'true' && steps.preview.outputs.pending == 'true'
      shell: bash
      run: |
        echo "Code is left to migrate. The step summary says what and how."
        exit 1
