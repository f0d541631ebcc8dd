version: 1
default: {format: dense, definition: trim}
tools:
  list_issues: {format: dense, max_tokens: 400, fields_argument: true}
  search_issues: {format: dense, definition: brief}
  delete_issue: {definition: hide}
