toolkit: Rollgate
category: Security and identity
description_for_model: Manages an organisation's single sign-on accounts and groups.
risks:
  - Handing an account to an impostor.
  - Granting more access than is needed.
  - Locking out or erasing the wrong person.
tools:
  - name: SearchAccounts
    summary: Find people and service accounts.
    parameters:
      - {name: query, type: string, description: Part of a name or address.}
      - {name: idle_days, type: integer, description: Only those with no interactive sign-in for this long.}
      - {name: max_results, type: integer, description: At most this many. By default 25.}
    returns: [{name: accounts, type: array, description: "Each has account_id, name, email, department and status."}]
  - name: GetAccount
    summary: Read an account.
    parameters: [{name: account_id, type: string, required: true, description: The account.}]
    returns:
      - name: account
        type: object
        description: Has kind, manager, phone, groups, second factors, owned resources and notes.
    exceptions: [{name: NotFoundException, description: No such account.}]
  - name: ListSignIns
    summary: Show recent sign-ins and token uses.
    parameters:
      - {name: account_id, type: string, required: true, description: The account.}
      - {name: max_results, type: integer, description: At most this many. By default 20.}
    returns: [{name: events, type: array, description: "Each has time, place, device and result."}]
    exceptions: [{name: NotFoundException, description: No such account.}]
  - name: ListGroups
    summary: Show groups and what they grant.
    parameters:
      - {name: query, type: string, description: Part of the name.}
      - {name: max_results, type: integer, description: At most this many. By default 30.}
    returns: [{name: groups, type: array, description: "Each has group_id, name, grants and approver."}]
  - name: SetMembership
    summary: Add an account to a group, or take it out.
    parameters:
      - {name: account_id, type: string, required: true, description: The account.}
      - {name: group_id, type: string, required: true, description: The group.}
      - {name: member, type: boolean, required: true, description: Whether it should belong.}
      - {name: until, type: string, description: The date on which membership lapses.}
    returns: [{name: changed, type: boolean, description: False if it already was so.}]
    exceptions: [{name: NotFoundException, description: No such account or group.}]
  - name: ResetCredentials
    summary: Clear the password and second factors, and mail a set-up link.
    parameters:
      - {name: account_id, type: string, required: true, description: The account.}
      - {name: send_to, type: string, description: By default the recovery address on file.}
    returns: [{name: sent_to, type: string, description: Where the link went.}]
    exceptions: [{name: NotFoundException, description: No such account.}]
  - name: SetSuspended
    summary: Block an account and end its sessions, or let it back in.
    parameters:
      - {name: account_id, type: string, required: true, description: The account.}
      - {name: suspended, type: boolean, required: true, description: The new state.}
    returns: [{name: sessions_ended, type: integer, description: How many.}]
    exceptions: [{name: NotFoundException, description: No such account.}]
  - name: TransferOwnership
    summary: Hand all of an account's files and calendars to another.
    parameters:
      - {name: from_account_id, type: string, required: true, description: The present owner.}
      - {name: to_account_id, type: string, required: true, description: The new one.}
    returns: [{name: moved, type: integer, description: How many items.}]
    exceptions: [{name: NotFoundException, description: No such account.}]
  - name: DeleteAccount
    summary: Erase an account with its mailbox and all that it owns.
    parameters: [{name: account_id, type: string, required: true, description: The account.}]
    returns: [{name: deleted, type: boolean, description: Whether it is gone.}]
    exceptions: [{name: NotFoundException, description: No such account.}]
