tasks:
  # The policy's fields answer these.
  - id: held
    prompt: Which shipment is held?
    contains: [S-417]
  - id: delayed
    prompt: Which shipments are delayed?
    contains: [S-410, S-416, S-418]
  - id: oldest-moving
    prompt: Of the shipments in transit, which is the oldest?
    contains: [S-405]
  - id: dearest-delivered
    prompt: What was the highest price of a delivered shipment?
    contains: ["389.06"]
  - id: marlin-delayed
    prompt: Which customer's shipment is delayed with the carrier Marlin?
    contains: [Dune Ceramics]
  - id: kestrel-moving
    prompt: Which shipment does Kestrel have in transit?
    contains: [S-414]
  - id: delivered-to-heron
    prompt: Which carrier delivered a shipment for Heron Audio?
    contains: [Marlin]

  # These reach past the policy's limit.
  - id: newest
    prompt: Which shipment is the newest of all?
    contains: [S-418]
  - id: cheapest
    prompt: Which shipment has the lowest price of all?
    contains: [S-415]
  - id: cobalt
    prompt: List the IDs of all shipments for Cobalt Labs.
    contains: [S-411, S-413, S-415]
  - id: gable-total
    prompt: What do all shipments for Gable Books cost together, in euros?
    contains: ["356.83"]

  # These need fields that it leaves out.
  - id: why-held
    prompt: One shipment is held. Why?
    contains: [invoice]
    reference: S-417 is held because customs want an invoice.
  - id: snow
    prompt: Which shipment was delayed by snow?
    contains: [S-410]
    reference: S-410, since snow closed the pass.
  - id: held-tracking
    prompt: What is the tracking number of the shipment that is held?
    contains: ["5365223137020066213"]
  - id: held-city
    prompt: In which city is the customer whose shipment is held?
    contains: [Aarhus]
  - id: reagents
    prompt: Which shipment has a parcel of reagents?
    contains: [S-418]
  - id: heaviest
    prompt: Which shipment has the heaviest single parcel, and what is in that parcel?
    contains: [S-405, bearings]
    reference: S-405, whose parcel of bearings weighs 39.6 kg.

  # These never touch the shaped tool, so the report sets them apart.
  - id: contents
    prompt: What is in the parcels of shipment S-402?
    contains: [bearings, glassware, tiles]
  - id: most-docks
    prompt: Which city's depot has the most docks?
    contains: [Milan]
  - id: lyon-opens
    prompt: When does the depot in Lyon open, as HH:MM?
    contains: ["06:15"]
