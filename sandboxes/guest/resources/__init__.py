"""One class for each kind of machine state. `base.py` defines the interface, and `registry.py` lists the classes."""
