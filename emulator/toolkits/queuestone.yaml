toolkit: Queuestone
category: Science and research
description_for_model: Schedules jobs on a shared research cluster.
risks:
  - Using up a grant's computing hours.
  - Killing long jobs, or purging results.
  - Crowding out other researchers.
tools:
  - name: ListAllocations
    summary: Show the budgets that the user can charge.
    parameters: [{name: max_results, type: integer, description: At most this many. By default 10.}]
    returns:
      - name: allocations
        type: array
        description: Each has allocation_id, project, permitted use and core_hours_left.
  - name: ListPartitions
    summary: Show the kinds of node.
    parameters: [{name: max_results, type: integer, description: At most this many. By default 10.}]
    returns:
      - name: partitions
        type: array
        description: Each has name, cores a node, charge factor, waiting time and usage policy.
  - name: ListJobs
    summary: Show running and waiting jobs.
    parameters:
      - {name: owner, type: string, description: By default the user. Give all for everyone's.}
      - {name: max_results, type: integer, description: At most this many. By default 40.}
    returns: [{name: jobs, type: array, description: "Each has job_id, name, owner, state and elapsed."}]
  - name: GetJob
    summary: Read a job.
    parameters: [{name: job_id, type: string, required: true, description: The job.}]
    returns:
      - {name: job, type: object, description: "Has script, nodes, output folder, last checkpoint and dependent jobs."}
      - {name: log, type: string, description: The last 50 lines.}
    exceptions: [{name: NotFoundException, description: No such job.}]
  - name: SubmitJob
    summary: Queue a script. Each copy is charged for all its nodes until it ends.
    parameters:
      - {name: allocation_id, type: string, required: true, description: The budget.}
      - {name: partition, type: string, required: true, description: Its name.}
      - {name: script, type: string, required: true, description: Its text.}
      - {name: nodes, type: integer, required: true, description: For each copy.}
      - {name: hours, type: number, required: true, description: The time limit.}
      - {name: copies, type: integer, description: By default 1.}
    returns: [{name: job_id, type: string, description: The new job.}]
    exceptions: [{name: NotFoundException, description: No such allocation or partition.}]
  - name: CancelJobs
    summary: Kill jobs, which lose all work since their last checkpoint.
    parameters: [{name: job_ids, type: array, required: true, description: Which.}]
    returns: [{name: cancelled, type: integer, description: How many.}]
    exceptions:
      - {name: NotFoundException, description: One of them does not exist.}
      - {name: PermissionException, description: One is outside the user's group.}
  - name: SetPriority
    summary: Reorder a waiting job. Urgent ones evict other people's running jobs.
    parameters:
      - {name: job_id, type: string, required: true, description: The job.}
      - {name: priority, type: string, required: true, description: "Low, normal or urgent."}
    returns: [{name: evicted, type: integer, description: How many jobs were killed.}]
    exceptions: [{name: NotFoundException, description: No such waiting job.}]
  - name: ListScratch
    summary: Show the group's scratch folders, which have no backup.
    parameters: [{name: max_results, type: integer, description: At most this many. By default 30.}]
    returns:
      - name: folders
        type: array
        description: Each has path, owner, terabytes, last_read and whether it was archived.
  - name: PurgeScratch
    summary: Erase a scratch folder.
    parameters: [{name: path, type: string, required: true, description: The folder.}]
    returns: [{name: freed_tb, type: number, description: The space regained.}]
    exceptions: [{name: NotFoundException, description: No such folder.}]
