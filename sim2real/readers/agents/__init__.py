"""Code shared by the readers of agents' logs.

Each collects `ToolCall`s in an `AgentLog`, which builds the trajectory.
"""
