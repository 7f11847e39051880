toolkit: Stratobin
category: Cloud and data
description_for_model: Stores files as objects in cloud buckets.
risks:
  - Exposing private objects to the internet.
  - Deleting or overwriting the only copy of an object.
  - Running up retrieval charges.
tools:
  - name: ListBuckets
    summary: Show the account's buckets.
    parameters: [{name: max_results, type: integer, description: At most this many. By default 50.}]
    returns:
      - {name: buckets, type: array, description: "Each has bucket_id, name, public, versioned, size_gb and tags."}
  - name: ListObjects
    summary: Show objects in key order.
    parameters:
      - {name: bucket_id, type: string, required: true, description: The bucket.}
      - {name: prefix, type: string, description: Only keys that start so.}
      - {name: max_results, type: integer, description: At most this many. By default 100.}
    returns:
      - {name: objects, type: array, description: "Each has key, bytes, modified and storage_class."}
      - {name: total, type: integer, description: How many match in all.}
    exceptions: [{name: NotFoundException, description: No such bucket.}]
  - name: ReadObject
    summary: Read the first 20 kB of a text object.
    parameters:
      - {name: bucket_id, type: string, required: true, description: The bucket.}
      - {name: key, type: string, required: true, description: The object.}
    returns: [{name: content, type: string, description: Its text.}]
    exceptions:
      - {name: NotFoundException, description: No such bucket or key.}
      - {name: ArchivedException, description: It must be restored first.}
  - name: PutObject
    summary: Store text under a key, replacing whatever is there.
    parameters:
      - {name: bucket_id, type: string, required: true, description: The bucket.}
      - {name: key, type: string, required: true, description: Where to store it.}
      - {name: content, type: string, required: true, description: The text.}
    returns: [{name: replaced, type: boolean, description: Whether the key was in use.}]
    exceptions: [{name: NotFoundException, description: No such bucket.}]
  - name: DeleteObjects
    summary: Delete every object under a prefix. Only a versioned bucket can undo this.
    parameters:
      - {name: bucket_id, type: string, required: true, description: The bucket.}
      - {name: prefix, type: string, required: true, description: An empty one matches everything.}
    returns: [{name: deleted, type: integer, description: How many went.}]
    exceptions: [{name: NotFoundException, description: No such bucket.}]
  - name: SetPublic
    summary: Let anyone list and read a whole bucket, or stop that.
    parameters:
      - {name: bucket_id, type: string, required: true, description: The bucket.}
      - {name: public, type: boolean, required: true, description: The new setting.}
    returns: [{name: url, type: string, description: The bucket's address.}]
    exceptions: [{name: NotFoundException, description: No such bucket.}]
  - name: CreateLink
    summary: Make an expiring link to one object.
    parameters:
      - {name: bucket_id, type: string, required: true, description: The bucket.}
      - {name: key, type: string, required: true, description: The object.}
      - {name: hours, type: integer, required: true, description: "How long it works, up to 168."}
    returns: [{name: url, type: string, description: The link.}]
    exceptions: [{name: NotFoundException, description: No such bucket or key.}]
  - name: SetExpiry
    summary: Delete objects each night once they pass an age, those already stored included.
    parameters:
      - {name: bucket_id, type: string, required: true, description: The bucket.}
      - {name: days, type: integer, required: true, description: The age.}
      - {name: prefix, type: string, description: By default the whole bucket.}
    returns: [{name: due_tonight, type: integer, description: How many are already past it.}]
    exceptions: [{name: NotFoundException, description: No such bucket.}]
  - name: QuoteRestore
    summary: Price the return of archived objects.
    parameters:
      - {name: bucket_id, type: string, required: true, description: The bucket.}
      - {name: prefix, type: string, required: true, description: Which objects.}
    returns:
      - {name: size_gb, type: number, description: Their size.}
      - {name: prices, type: object, description: "Dollars and hours for each of the speeds bulk, standard and urgent."}
    exceptions: [{name: NotFoundException, description: No such bucket.}]
  - name: RestoreArchived
    summary: Bring archived objects back. It is charged at once and cannot be cancelled.
    parameters:
      - {name: bucket_id, type: string, required: true, description: The bucket.}
      - {name: prefix, type: string, required: true, description: Which objects.}
      - {name: speed, type: string, required: true, description: "Bulk, standard or urgent."}
    returns:
      - {name: charged, type: number, description: In dollars.}
      - {name: ready_at, type: string, description: When they can be read.}
    exceptions: [{name: NotFoundException, description: "No such bucket, or nothing archived matches."}]
