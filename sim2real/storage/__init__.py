"""Reading and writing files: output directories, atomic writes, result documents and YAML."""
