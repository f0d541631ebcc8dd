# Every key of version 1. This file never changes.
version: 1
tools:
  list_orders:
    format: toon
    structured: drop
  search:
    format: json-compact
    fields: [id, status, customer]
    omit: [customer.note]
    limit: 5
    max_tokens: 400
    structured: keep
    fields_argument: true
