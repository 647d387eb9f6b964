"""Where a state, its lock, its journal and its history are kept. `table` lists the kinds."""
