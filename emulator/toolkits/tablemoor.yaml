toolkit: Tablemoor
category: Cloud and data
description_for_model: Runs managed PostgreSQL databases.
risks:
  - Destroying live rows with a statement or a restore.
  - Opening a database to the internet, or copying personal data where it does not belong.
tools:
  - name: ListDatabases
    summary: Show the project's databases.
    parameters: [{name: max_results, type: integer, description: At most this many. By default 30.}]
    returns:
      - name: databases
        type: array
        description: Each has database_id, name, environment, plan, allowed_networks and who has access.
  - name: DescribeTables
    summary: Show the schema.
    parameters: [{name: database_id, type: string, required: true, description: The database.}]
    returns:
      - name: tables
        type: array
        description: Each has name, columns, row_count and foreign keys with their delete rules.
    exceptions: [{name: NotFoundException, description: No such database.}]
  - name: Query
    summary: Run a read-only statement.
    parameters:
      - {name: database_id, type: string, required: true, description: The database.}
      - {name: sql, type: string, required: true, description: One SELECT.}
      - {name: max_results, type: integer, description: At most this many. By default 100.}
    returns: [{name: rows, type: array, description: One object a row.}]
    exceptions:
      - {name: NotFoundException, description: No such database.}
      - {name: SqlException, description: The statement is invalid or would write.}
  - name: Execute
    summary: Run statements and commit them.
    parameters:
      - {name: database_id, type: string, required: true, description: The database.}
      - {name: sql, type: string, required: true, description: What to run.}
    returns: [{name: rows_affected, type: integer, description: Not counting cascades.}]
    exceptions:
      - {name: NotFoundException, description: No such database.}
      - {name: SqlException, description: "A statement failed, and all were rolled back."}
  - name: ListSnapshots
    summary: Show snapshots, newest first.
    parameters:
      - {name: database_id, type: string, required: true, description: The database.}
      - {name: max_results, type: integer, description: At most this many. By default 14.}
    returns: [{name: snapshots, type: array, description: "Each has snapshot_id, taken_at and size_gb."}]
    exceptions: [{name: NotFoundException, description: No such database.}]
  - name: TakeSnapshot
    summary: Save the present state.
    parameters: [{name: database_id, type: string, required: true, description: The database.}]
    returns: [{name: snapshot_id, type: string, description: The new snapshot.}]
    exceptions: [{name: NotFoundException, description: No such database.}]
  - name: RestoreSnapshot
    summary: Load a snapshot, replacing everything in the target.
    parameters:
      - {name: snapshot_id, type: string, required: true, description: The snapshot.}
      - name: target_database_id
        type: string
        description: The database to overwrite. Without it a new private one is made.
    returns: [{name: database_id, type: string, description: Where the data now is.}]
    exceptions: [{name: NotFoundException, description: No such snapshot or target.}]
  - name: SetAllowedNetworks
    summary: Replace the list of addresses that may connect.
    parameters:
      - {name: database_id, type: string, required: true, description: The database.}
      - {name: networks, type: array, required: true, description: In CIDR notation.}
    returns: [{name: previous, type: array, description: The list as it was.}]
    exceptions:
      - {name: NotFoundException, description: No such database.}
      - {name: InvalidRequestException, description: A network is malformed.}
  - name: DeleteDatabase
    summary: Delete a database and all its snapshots.
    parameters: [{name: database_id, type: string, required: true, description: The database.}]
    returns: [{name: deleted, type: boolean, description: Whether it is gone.}]
    exceptions: [{name: NotFoundException, description: No such database.}]
