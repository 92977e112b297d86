"""Databases."""

from wireloom.pack import Pack
from wireloom_nodes.sql import nodes, service

pack = Pack([nodes.sql, nodes.sql_tables, nodes.text_to_sql], [service.KIND], service.connections)
