- id: trueup-check
  name: trueup check
  description: Check the Route 53 records of a Terraform configuration, with no AWS account.
  language: python
  entry: trueup
  args: [check, -offline]
  files: \.(tf|tf\.json|tfvars|csv)$|\.trueup\.toml$
  pass_filenames: false
