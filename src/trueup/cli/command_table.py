"""Every command, by name. A command's module is imported only when it runs."""

# name: ("module:function" in commands/, summary)
COMMANDS = {
    "init": ("init:init", "Install the providers and modules, and set up the backend"),
    "validate": ("validate:validate", "Check the configuration without reaching any account"),
    "plan": ("plan:plan", "Show what an apply would change"),
    "apply": ("apply:apply", "Make the changes, and leave DNS right"),
    "destroy": ("apply:destroy", "Delete everything that the state holds"),
    "sandbox": ("sandbox:sandbox", "Try a configuration against an embedded AWS"),
    "adopt": ("adopt:adopt", "Write configuration and import blocks for a live zone"),
    "watch": ("watch:watch", "Keep address records following what they point at"),
    "audit": ("audit:audit", "Look for broken delegations and dangling records"),
    "trace": ("trace:trace", "Show where a name leads, and what leads to a name or an address"),
    "check": ("check:check", "Check the configuration, or a plan of Terraform's, for harm to DNS"),
    "history": ("history:history", "List what past runs did to DNS"),
    "undo": ("history:undo", "Put back the records that a run changed"),
    "selftest": ("selftest:selftest", "Test Route 53 itself against what trueup assumes of it"),
    "console": ("console:console", "Evaluate expressions"),
    "export": ("export:export", "Print a live zone as a zone file"),
    "fmt": ("fmt:fmt", "Rewrite configuration files in the canonical style"),
    "force-unlock": ("unlock:force_unlock", "Release a lock that a dead run left behind"),
    "get": ("init:get", "Install the modules only"),
    "graph": ("graph:graph", "Print the resources' dependencies for Graphviz"),
    "import": ("import_:import_", "Put an existing object into the state"),
    "output": ("output:output", "Print the root module's outputs"),
    "providers": ("providers:providers", "List the providers that the configuration needs"),
    "providers lock": ("providers:lock", "Write the lock file, for any platform"),
    "refresh": ("apply:refresh", "Update the state from the live objects"),
    "show": ("show:show", "Print the state or a saved plan"),
    "state": ("state:state", "List, show, move or remove objects in the state"),
    "taint": ("taint:taint", "Mark an object to be replaced"),
    "untaint": ("taint:untaint", "Take that mark off again"),
    "version": ("version:version", "Print the version"),
    "workspace": ("workspace:workspace", "List, create, select or delete workspaces"),
}

# Terraform's commands that trueup lacks.
LACKING = ("env", "login", "logout", "metadata", "modules", "query", "stacks", "test")


def usage() -> str:
    rows = "\n".join(f"  {name:<16}{summary}" for name, (_, summary) in COMMANDS.items())
    return f"""Usage: trueup [-chdir=DIR] COMMAND [OPTIONS]

Commands:
{rows}

Options that go before the command:
  -chdir=DIR               Run in another directory
  -help                    Print this, or after a command its options
  -version                 The same as the version command
  -install-autocomplete    Set up completion in bash and zsh (-uninstall-autocomplete undoes it)"""
