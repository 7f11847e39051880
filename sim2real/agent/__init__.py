"""The built-in agents, and the `Task` interface through which every agent calls tools."""
