"""The store on a Neo4j server, and the launcher of a local one."""
