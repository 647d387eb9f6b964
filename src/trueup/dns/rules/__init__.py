"""The rules of plain DNS, one module for each subject, and `run`, which applies them to a change set.

`run.py` calls the checks, and `project/all_rules.py` lists the modules. A rule of Route 53 alone is in
`aws/route53/rules`, and one about the order of a plan's steps is in `dns_plan`.
"""
