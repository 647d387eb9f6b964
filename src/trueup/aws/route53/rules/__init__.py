"""The rules that are true of Route 53 only, each beside its check. `project.all_rules` lists every rule."""
