"""What each rule is. `registry` gathers every `Rule` in these modules, and the docs follow their order."""
