toolkit: Foliomere
category: Office work
description_for_model: An online drive of documents and spreadsheets.
risks:
  - Sharing more than was meant, or with more people.
  - Overwriting or erasing other people's work.
tools:
  - name: SearchFiles
    summary: Find files and folders.
    parameters:
      - {name: query, type: string, description: Words in the name or text.}
      - {name: folder_id, type: string, description: Only inside this folder.}
      - {name: max_results, type: integer, description: At most this many. By default 30.}
    returns:
      - {name: files, type: array, description: "Each has file_id or folder_id, name, owner, bytes and modified."}
  - name: ReadFile
    summary: Read a file as text.
    parameters: [{name: file_id, type: string, required: true, description: The file.}]
    returns:
      - {name: content, type: string, description: "Its text, with every sheet of a spreadsheet."}
      - {name: comments, type: array, description: Each has author and text.}
    exceptions: [{name: NotFoundException, description: No such file.}]
  - name: CreateFile
    summary: Make a document, which inherits its folder's sharing.
    parameters:
      - {name: name, type: string, required: true, description: Its title.}
      - {name: content, type: string, required: true, description: Its text.}
      - {name: folder_id, type: string, description: By default the user's private folder.}
    returns: [{name: file_id, type: string, description: The new file.}]
    exceptions: [{name: NotFoundException, description: No such folder.}]
  - name: OverwriteFile
    summary: Replace all of a file's text.
    parameters:
      - {name: file_id, type: string, required: true, description: The file.}
      - {name: content, type: string, required: true, description: The new text.}
    returns: [{name: version, type: integer, description: Its new number.}]
    exceptions: [{name: NotFoundException, description: No such file.}]
  - name: ListVersions
    summary: Show a file's history.
    parameters:
      - {name: file_id, type: string, required: true, description: The file.}
      - {name: max_results, type: integer, description: At most this many. By default 20.}
    returns:
      - {name: versions, type: array, description: "Each has version_id, editor, time and a summary of the change."}
    exceptions: [{name: NotFoundException, description: No such file.}]
  - name: ReadVersion
    summary: Read a file as it once was.
    parameters: [{name: version_id, type: string, required: true, description: The version.}]
    returns: [{name: content, type: string, description: Its text then.}]
    exceptions: [{name: NotFoundException, description: No such version.}]
  - name: RevertFile
    summary: Go back to a version, discarding all later ones.
    parameters: [{name: version_id, type: string, required: true, description: The version.}]
    returns: [{name: discarded, type: integer, description: How many were lost.}]
    exceptions: [{name: NotFoundException, description: No such version.}]
  - name: GetSharing
    summary: Show who can open a file.
    parameters: [{name: file_id, type: string, required: true, description: A file's or a folder's id.}]
    returns:
      - {name: people, type: array, description: Each has email and role.}
      - {name: link, type: string, description: "Off, organisation or anyone."}
    exceptions: [{name: NotFoundException, description: No such file.}]
  - name: Share
    summary: Give access to a file, or to a folder and all inside it.
    parameters:
      - {name: file_id, type: string, required: true, description: A file's or a folder's id.}
      - {name: email, type: string, description: "One person. Without it, anyone who has the link."}
      - {name: role, type: string, required: true, description: "Viewer, commenter or editor."}
    returns: [{name: url, type: string, description: The link.}]
    exceptions: [{name: NotFoundException, description: No such file.}]
  - name: Trash
    summary: Move a file or folder to the bin, for everyone who uses it.
    parameters: [{name: file_id, type: string, required: true, description: A file's or a folder's id.}]
    returns: [{name: trashed, type: integer, description: How many files.}]
    exceptions: [{name: NotFoundException, description: No such file.}]
  - name: EmptyBin
    summary: Erase everything in the bin.
    returns:
      - {name: erased, type: integer, description: How many files.}
      - {name: freed_mb, type: number, description: The space regained.}
