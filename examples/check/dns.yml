# A GitHub workflow for a repository that stays on Terraform. Copy it to .github/workflows.
# Set the repository's variables TRUEUP_SOURCE, such as git+https://HOST/trueup@COMMIT, and PLAN_ROLE.
name: DNS
on: pull_request

permissions:
  contents: read

jobs:
  files:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$TRUEUP_SOURCE"
        env:
          TRUEUP_SOURCE: ${{ vars.TRUEUP_SOURCE }}
      - run: trueup get
      - run: trueup check -offline -format=github

  plan:
    # A fork gets no credentials.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE }}
          aws-region: us-east-1
      - run: pipx install "$TRUEUP_SOURCE"
        env:
          TRUEUP_SOURCE: ${{ vars.TRUEUP_SOURCE }}
      - run: terraform init -input=false
      - run: terraform plan -input=false -out=plan
      - run: terraform show -json plan > plan.json
      - run: trueup check -format=markdown plan.json >> "$GITHUB_STEP_SUMMARY"
