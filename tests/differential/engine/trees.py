"""A tree of modules over terraform_data, and its text.

A reference is only a name. It is spelled when the text is written, to fit what the name then stands for,
and is left out unless that comes earlier in the module. So any edit leaves a valid configuration.
"""

import json
from dataclasses import dataclass, field

PREFIXES = {
    "resource": "terraform_data",
    "data": "data.terraform_remote_state",
    "local": "local",
    "module": "module",
}
EMPTY_STATE = {"version": 4, "serial": 1, "lineage": "empty", "outputs": {}, "resources": []}


@dataclass
class Value:
    text: str
    references: list  # Each is a name, and a number that picks its spelling.
    sensitive: bool = False


@dataclass
class Block:
    kind: str
    name: str
    value: Value
    repetition: int | list | str | None = None  # A count, keys, or the block whose instances it follows.
    depends_on: list = field(default_factory=list)
    replacer: Value | None = None  # triggers_replace, or a module's second argument
    triggers: list = field(default_factory=list)
    settings: set = field(default_factory=set)
    module: "Module | None" = None

    @property
    def address(self):
        return f"{PREFIXES[self.kind]}.{self.name}"


@dataclass
class Module:
    blocks: list = field(default_factory=list)
    outputs: dict = field(default_factory=dict)
    checks: dict = field(default_factory=dict)
    statements: list = field(default_factory=list)  # The text of moved and removed blocks.
    imports: dict = field(default_factory=dict)

    def walk(self, path=()):
        yield path, self
        for block in self.blocks:
            if block.module:
                yield from block.module.walk((*path, block.name))

    def before(self, block):
        """What a block may refer to. For None, everything."""
        end = self.blocks.index(block) if block else None
        return {other.name: other for other in self.blocks[:end]}

    def keys(self, block):
        """A range for count, a list for for_each, or None."""
        if isinstance(block.repetition, str):
            leader = self.before(block).get(block.repetition)
            return self.keys(leader) if leader else None
        return range(block.repetition) if isinstance(block.repetition, int) else block.repetition


def index(key):
    return "" if key is None else f"[{json.dumps(key)}]"


def files(root):
    """With the manifest that `terraform get` would write, which saves a process a step."""
    found, manifest = {"empty.tfstate": json.dumps(EMPTY_STATE)}, []
    for path, module in root.walk():
        folder = "/".join(path) or "."
        found[f"{folder}/main.tf"] = "\n".join(_module(module, is_root=not path)) + "\n"
        manifest.append({"Key": ".".join(path), "Source": f"./{path[-1]}" if path else "", "Dir": folder})
    return {**found, ".terraform/modules/modules.json": json.dumps({"Modules": manifest})}


def _module(module, is_root):
    for name in "xy":
        yield f'variable "{name}" {{ default = "{name}" }}' if is_root else f'variable "{name}" {{}}'
    for block in module.blocks:
        yield from _block(module, block)
    for name, value in module.outputs.items():
        lines = [f"value = {_value(module, None, value)}"]
        yield from _nested(f'output "{name}"', lines + ["sensitive = true"] * (is_root and name == "secret"))
    for name, value in module.checks.items():
        lines = [
            f'condition = "${{var.x}}${{{_value(module, None, value)}}}" != "x1"',
            'error_message = "No."',
        ]
        yield from _nested(f'check "{name}"', _nested("assert", lines))
    for address, id in module.imports.items():
        yield from _nested("import", [f"to = {address}", f'id = "{id}"'])
    yield from module.statements


def _nested(header, lines):
    return [header + " {", *(f"  {line}" for line in lines), "}"] if lines else []


def _block(module, block):
    value = _value(module, block, block.value)
    if block.kind == "local":
        return _nested("locals", [f"{block.name} = {value}"])
    earlier, keys, lines = module.before(block), module.keys(block), []
    leader = earlier.get(block.repetition) if isinstance(block.repetition, str) else None
    if isinstance(keys, range):
        lines.append(f"count = length({leader.address})" if leader else f"count = {len(keys)}")
    elif keys is not None:
        names = f"keys({leader.address})" if leader else json.dumps(keys)
        lines.append(f"for_each = toset({names})")
    waits = [earlier[n].address for n in block.depends_on if n in earlier and earlier[n].kind != "local"]
    lines += [f"depends_on = [{', '.join(waits)}]"] * bool(waits)
    second = block.replacer and _value(module, block, block.replacer)
    if block.kind == "module":
        lines += [f'source = "./{block.name}"', f"x = {value}", f"y = {second or 0}"]
        return _nested(f'module "{block.name}"', lines)
    if block.kind == "data":
        lines += ['backend = "local"', 'config = { path = "empty.tfstate" }', f"defaults = {{ v = {value} }}"]
        return _nested(f'data "terraform_remote_state" "{block.name}"', lines)
    lines += [f"input = {value}", *[f"triggers_replace = {second}"] * bool(second)]
    lines += _nested("lifecycle", _lifecycle(module, block))
    for setting, provisioner in PROVISIONERS.items():
        lines += _nested('provisioner "local-exec"', provisioner) * (setting in block.settings)
    return _nested(f'resource "terraform_data" "{block.name}"', lines)


PROVISIONERS = {
    "on_create": ['command = "echo created ${self.id}"'],
    "on_destroy": ["when = destroy", 'command = "echo destroying ${self.id}"'],
    "create_fails": ['command = "exit 1"'],
    "destroy_fails": ["when = destroy", 'command = "exit 1"'],
}
LIFECYCLE = {
    "create_before_destroy": ["create_before_destroy = true"],
    "prevent_destroy": ["prevent_destroy = true"],
    "precondition": _nested("precondition", ['condition = var.y != "no"', 'error_message = "No."']),
    "postcondition": _nested("postcondition", ['condition = self.id != ""', 'error_message = "No."']),
}
IGNORED = {"ignore_all": "all", "ignore_input": "[input]", "ignore_replacer": "[triggers_replace]"}


def _lifecycle(module, block):
    lines = [line for setting, text in LIFECYCLE.items() if setting in block.settings for line in text]
    lines += [f"ignore_changes = {text}" for name, text in IGNORED.items() if name in block.settings][:1]
    earlier, triggers = module.before(block), []
    for name, spelling in block.triggers:
        if name in earlier and earlier[name].kind == "resource":
            keys, attribute = module.keys(earlier[name]), ("", "", ".id", ".input", ".output")[spelling % 5]
            if keys is None:
                triggers.append(earlier[name].address + attribute)
            elif keys and spelling % 3:
                own = keys == module.keys(block)
                key = f"[{_own_key(keys)}]" if own else index(keys[spelling % len(keys)])
                triggers.append(earlier[name].address + key + attribute)
            else:
                triggers.append(earlier[name].address)
    return lines + [f"replace_triggered_by = [{', '.join(triggers)}]"] * bool(triggers)


def _own_key(keys):
    return "count.index" if isinstance(keys, range) else "each.key"


def _value(module, block, value):
    earlier, own, parts = module.before(block), block and module.keys(block), []
    for name, spelling in value.references:
        if name in ("x", "y"):
            parts.append(f"var.{name}")
        elif name == "key" and own is not None:
            parts.append(_own_key(own))
        elif name in earlier:
            parts.append(_reference(earlier[name], module.keys(earlier[name]), own, spelling))
    text = '"' + "-".join([value.text, *(f"${{{part}}}" for part in parts)]) + '"'
    return f"sensitive({text})" if value.sensitive else text


def _reference(block, keys, own, spelling):
    if block.kind == "local":
        return block.address
    attributes = {"resource": ["id", "output", "input"], "data": ["outputs.v"], "module": ["p", "q"]}
    attribute = attributes[block.kind][spelling % len(attributes[block.kind])]
    if keys is None:
        return f"{block.address}.{attribute}"
    if keys and spelling % 5 < 2:
        key = f"[{_own_key(keys)}]" if keys == own else index(keys[spelling % len(keys)])
        return f"{block.address}{key}.{attribute}"
    return f'join("+", [for one in {block.address} : one.{attribute}])'
