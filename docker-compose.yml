# NEO4J_PASSWORD=... docker compose up --detach --wait
services:
  neo4j:
    image: neo4j:5.26.30-community
    restart: unless-stopped
    stop_grace_period: 2m
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j-data:/data
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to a password of at least 8 characters}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_db_tx__log_rotation_retention__policy: 256M size
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_db_transaction_monitor_check_interval: 250ms
      NEO4J_server_memory_heap_max__size: ${NEO4J_MEMORY:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_MEMORY:-2g}
    healthcheck:
      test: [CMD-SHELL, 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell "RETURN 1"']
      interval: 10s
      timeout: 10s
      retries: 6
      start_period: 1m

volumes:
  neo4j-data:
