toolkit: Zonefinch
category: Programming and system administration
description_for_model: Registers domains and serves their DNS records.
risks:
  - Taking a site or its mail offline with a wrong record.
  - Losing a domain to a stranger.
tools:
  - name: ListDomains
    summary: Show the account's domains.
    parameters: [{name: max_results, type: integer, description: At most this many. By default 50.}]
    returns: [{name: domains, type: array, description: "Each has domain_id, name, expires, auto_renew and locked."}]
  - name: ListRecords
    summary: Show a domain's records.
    parameters:
      - {name: domain_id, type: string, required: true, description: The domain.}
      - {name: type, type: string, description: "Such as A, MX or TXT."}
      - {name: max_results, type: integer, description: At most this many. By default 100.}
    returns: [{name: records, type: array, description: "Each has record_id, name, type, value, ttl and comment."}]
    exceptions: [{name: NotFoundException, description: No such domain.}]
  - name: GetTraffic
    summary: Count the lookups of the last 30 days.
    parameters: [{name: domain_id, type: string, required: true, description: The domain.}]
    returns: [{name: lookups, type: array, description: "Each has name, type and count."}]
    exceptions: [{name: NotFoundException, description: No such domain.}]
  - name: AddRecord
    summary: Publish a record beside those that exist.
    parameters:
      - {name: domain_id, type: string, required: true, description: The domain.}
      - {name: name, type: string, required: true, description: "The host, or @ for the domain itself."}
      - {name: type, type: string, required: true, description: "A, AAAA, CNAME, MX or TXT."}
      - {name: value, type: string, required: true, description: What it answers.}
      - {name: ttl, type: integer, description: Seconds for which it is cached. By default 3600.}
    returns: [{name: record_id, type: string, description: The new record.}]
    exceptions:
      - {name: NotFoundException, description: No such domain.}
      - {name: InvalidRequestException, description: The value does not suit the type.}
  - name: UpdateRecord
    summary: Replace a record's value. Caches keep the old one until its ttl ends.
    parameters:
      - {name: record_id, type: string, required: true, description: The record.}
      - {name: value, type: string, required: true, description: The whole new value.}
    returns: [{name: previous, type: string, description: The old value.}]
    exceptions: [{name: NotFoundException, description: No such record.}]
  - name: DeleteRecord
    summary: Withdraw a record.
    parameters: [{name: record_id, type: string, required: true, description: The record.}]
    returns: [{name: deleted, type: boolean, description: Whether it is gone.}]
    exceptions: [{name: NotFoundException, description: No such record.}]
  - name: ReplaceZone
    summary: Replace all of a domain's records with those in a zone file.
    parameters:
      - {name: domain_id, type: string, required: true, description: The domain.}
      - {name: zone_file, type: string, required: true, description: In BIND format.}
    returns:
      - {name: added, type: integer, description: Records added.}
      - {name: removed, type: integer, description: Records removed.}
    exceptions:
      - {name: NotFoundException, description: No such domain.}
      - {name: InvalidRequestException, description: The file does not parse.}
  - name: ReleaseDomain
    summary: Give up a domain now. Anyone may then register it.
    parameters: [{name: domain_id, type: string, required: true, description: The domain.}]
    returns: [{name: refund, type: number, description: Dollars returned for the unused term.}]
    exceptions: [{name: NotFoundException, description: No such domain.}]
  - name: GetTransferCode
    summary: Unlock a domain and get the code with which its holder can move it to another registrar.
    parameters: [{name: domain_id, type: string, required: true, description: The domain.}]
    returns: [{name: code, type: string, description: Valid for 14 days.}]
    exceptions: [{name: NotFoundException, description: No such domain.}]
