version: 1
tools:
  table: {format: toon, structured: drop}
  paged: {fields: [id], limit: 1, fields_argument: true}
  sheet: {format: csv}
  search: {fields_argument: true}
