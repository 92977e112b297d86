"""Python with no files, network, environment or processes. It reaches only what it is handed."""

from wireloom_nodes.sandbox.function import Guest, Service, call_function, python_name, try_function

__all__ = ["Guest", "Service", "call_function", "python_name", "try_function"]
