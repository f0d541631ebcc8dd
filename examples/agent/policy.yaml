version: 1
tools:
  list_shipments:
    format: dense
    fields: [id, status, carrier, price_eur, customer.name]
    limit: 12 # of 18, so some tasks need a second page
    structured: drop
