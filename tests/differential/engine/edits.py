"""Draws a tree of modules, edits to it, and the flags of a run."""

from itertools import count

from tests.differential.engine.trees import Block, Module, Value, index

SETTINGS = {
    "create_before_destroy": 0.2,
    "on_create": 0.08,
    "on_destroy": 0.15,
    "ignore_input": 0.06,
    "ignore_replacer": 0.06,
    "ignore_all": 0.03,
    "precondition": 0.05,
    "postcondition": 0.05,
    "prevent_destroy": 0.01,
}
FAILURES = {"create_fails", "destroy_fails"}


class Author:
    def __init__(self, random):
        self.random, self._numbers = random, count()
        self.root = self._module(0)

    def edit(self):
        for _, module in self.root.walk():
            for block in module.blocks:
                block.settings -= FAILURES
            if self._chance(0.3):
                module.statements, module.imports = [], {}
        edits = {
            self._change_value: 5,
            self._change_references: 2,
            self._change_keys: 4,
            self._change_settings: 2,
            self._fail: 1,
            self._add: 2,
            self._drop: 1.5,
            self._remove: 2,
            self._rename: 1.5,
            self._move_down: 0.7,
            self._move_key: 0.7,
            self._reorder: 0.7,
            self._import: 0.7,
            self._change_output: 1,
        }
        for edit in self.random.choices(list(edits), list(edits.values()), k=self.random.randint(1, 4)):
            places = [(module, block) for _, module in self.root.walk() for block in module.blocks]
            edit(*self.random.choice(places)) if places else self._add(self.root, None)
        if self._chance(0.5):  # Otherwise an import block outlasts its instance.
            instances = self._instances(self.root)
            self.root.imports = {a: id for a, id in self.root.imports.items() if a in instances}

    def retire(self):
        """Puts `removed` blocks in place of every module. Single edits seldom make them overlap."""
        while calls := [block for block in self.root.blocks if block.module]:
            self._remove(self.root, calls[0])
        self.root.imports = {}

    def flags(self):
        mode = self.random.choices(["", "-destroy", "-refresh-only"], [14, 5, 1])[0]
        flags = [mode] if mode else []
        if self._chance(0.85 if mode == "-destroy" else 0.25):
            flags += [f"-target={self._target()}" for _ in range(self.random.choice([1, 1, 2]))]
        if not mode and self._chance(0.25) and (instances := self._instances(self.root)):
            flags.append(f"-replace={self.random.choice(instances)}")
        if mode != "-refresh-only" and self._chance(0.1):
            flags.append("-refresh=false")
        return flags

    def _chance(self, probability):
        return self.random.random() < probability

    def _name(self, kind):
        return f"{kind[0]}{next(self._numbers)}"

    def _module(self, depth):
        module = Module()
        for _ in range(self.random.randint(2, 3) if depth else self.random.randint(3, 5)):
            module.blocks.append(self._block(module, depth))
        module.outputs = {name: self._value(module) for name in "pq"}
        if self._chance(0.1):
            module.checks[self._name("check")] = self._value(module)
        return module

    def _block(self, module, depth):
        kinds = {"resource": 10, "data": 1, "local": 1, "module": [4, 1.5, 0][depth]}
        [kind] = self.random.choices(list(kinds), list(kinds.values()))
        block = Block(kind, self._name(kind), self._value(module))
        self._connect(module, block)
        if kind != "local":
            block.repetition = self._repetition(module)
        if kind == "module":
            block.module = self._module(depth + 1)
        block.settings = {name for name, probability in SETTINGS.items() if self._chance(probability)}
        return block

    def _connect(self, module, block):
        block.value = self._value(module)
        block.replacer = self._value(module) if self._chance(0.5) else None
        block.depends_on = [name for name, _ in self._references(module, self._chance(0.2))]
        block.triggers = self._references(module, self._chance(0.3))

    def _references(self, module, number, others=()):
        names = [*(block.name for block in module.blocks), *others]
        return [(self.random.choice(names), self.random.randrange(30)) for _ in range(number) if names]

    def _value(self, module):
        number = self.random.choice([0, 1, 1, 2])
        return Value("v", self._references(module, number, [self.random.choice(["x", "y", "key"])]))

    def _repetition(self, module):
        kind = self.random.choices(["none", "count", "for_each", "follow"], [4, 3, 3, 1])[0]
        if kind == "follow" and module.blocks:
            return self.random.choice(module.blocks).name
        size = self.random.choice([0, 1, 1, 2, 2, 2, 2, 2, 3])
        return {"count": size, "for_each": sorted(self.random.sample("abc", size))}.get(kind)

    def _instances(self, module):
        found = []
        for block in module.blocks:
            keys = module.keys(block)
            for name in [block.address] if keys is None else [block.address + index(key) for key in keys]:
                if block.module:
                    found += [f"{name}.{inner}" for inner in self._instances(block.module)]
                elif block.kind == "resource":
                    found.append(name)
        return found

    def _target(self):
        """A module, a resource, or an instance of either."""
        steps = self.random.choice(self._instances(self.root) or ["terraform_data.none"]).split(".")
        if self._chance(0.25):
            steps = steps[: 2 * self.random.randint(1, len(steps) // 2)]
        if self._chance(0.35):
            steps[-1] = steps[-1].partition("[")[0]
        return ".".join(steps)

    def _change_value(self, module, block):
        value = self.random.choice([block.value, block.replacer or block.value])
        value.text = self._name("value")

    def _change_references(self, module, block):
        self._connect(module, block)

    def _change_keys(self, module, block):
        if isinstance(block.repetition, int) and self._chance(0.7):
            block.repetition = abs(block.repetition + self.random.choice([-1, 1])) % 4
        elif isinstance(block.repetition, list) and self._chance(0.7):
            block.repetition = sorted({*block.repetition} ^ {self.random.choice("abc")})
        elif block.kind != "local":
            block.repetition = self._repetition(module)

    def _change_settings(self, module, block):
        block.settings ^= set(self.random.choices(list(SETTINGS), list(SETTINGS.values())))

    def _fail(self, module, block):
        """For one run, which leaves tainted and deposed objects."""
        block.settings.add(self.random.choice(sorted(FAILURES)))
        block.replacer = Value(self._name("value"), [])

    def _add(self, module, _):
        depth = next(len(path) for path, other in self.root.walk() if other is module)
        module.blocks.insert(self.random.randint(0, len(module.blocks)), self._block(module, depth))

    def _drop(self, module, block):
        module.blocks.remove(block)

    def _remove(self, module, block):
        """A module's `removed` block may come with others for what it holds, in any order."""
        calls = [other for other in module.blocks if other.module]
        block = self.random.choice(calls) if calls and self._chance(0.5) else block
        module.blocks.remove(block)
        addresses = [block.address] * (block.kind in ("resource", "module"))
        for path, inner in block.module.walk((block.name,)) if block.module else ():
            prefix = "".join(f"module.{name}." for name in path)
            held = [other for other in inner.blocks if other.kind in ("resource", "module")]
            addresses += [prefix + other.address for other in held if self._chance(0.5)]
        for address in self.random.sample(addresses, len(addresses)):
            destroy = self.random.choice(["true", "false"])
            lines = [f"from = {address}", f"lifecycle {{ destroy = {destroy} }}"]
            # Terraform overlooks such a provisioner in a nested module.
            if (
                module is self.root
                and destroy == "true"
                and "terraform_data" in address
                and self._chance(0.5)
            ):
                lines += ['provisioner "local-exec" {', "when = destroy", 'command = "echo ${self.id}"', "}"]
            self._state(module, "removed", *lines)

    def _rename(self, module, block):
        if block.kind in ("resource", "module"):
            old, new = block.address, self._name(block.kind)
            for other in module.blocks:
                for value in filter(None, [other.value, other.replacer]):
                    value.references = [(new if n == block.name else n, s) for n, s in value.references]
            block.name = new
            self._state(module, "moved", f"from = {old}", f"to = {block.address}")

    def _move_down(self, module, block):
        calls = [other for other in module.blocks if other.module]
        if calls and block.kind == "resource":
            call = self.random.choice(calls)
            place = call.address + index(self.random.choice(module.keys(call) or [None]))
            module.blocks.remove(block)
            call.module.blocks.append(block)
            self._state(module, "moved", f"from = {block.address}", f"to = {place}.{block.address}")

    def _move_key(self, module, block):
        if block.kind in ("resource", "module"):
            old = block.address + index(self.random.choice(module.keys(block) or [None]))
            block.repetition = [key := self._name("key")]
            self._state(module, "moved", f"from = {old}", f"to = {block.address}{index(key)}")

    def _reorder(self, module, block):
        """Dependencies turn round, so that the state's disagree with the configuration's."""
        module.blocks.remove(block)
        module.blocks.insert(self.random.randint(0, len(module.blocks)), block)
        self._connect(module, block)

    def _import(self, module, block):
        known = self._instances(self.root)
        self._add(module, block)
        instances = self._instances(self.root)
        if instances := [address for address in instances if address not in known] or instances:
            self.root.imports[self.random.choice(instances)] = self._name("id")

    def _change_output(self, module, _):
        name = self.random.choice(["p", "q", "secret"])
        module.outputs[name] = self._value(module)
        if self._chance(0.3):
            self.root.outputs.pop(name, None)

    def _state(self, module, kind, *lines):
        module.statements.append("\n  ".join([kind + " {", *lines]) + "\n}")
