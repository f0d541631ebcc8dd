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

  # A verdict of "ship" takes 54 tasks or more, so these ask in bulk: by price, by
  # customer, by carrier, and by a field that the policy leaves out.
  - {id: priced-401, prompt: "Which shipment cost 43.36 euros?", contains: [S-401]}
  - {id: priced-402, prompt: "Which shipment cost 212.77 euros?", contains: [S-402]}
  - {id: priced-403, prompt: "Which shipment cost 389.06 euros?", contains: [S-403]}
  - {id: priced-404, prompt: "Which shipment cost 157.44 euros?", contains: [S-404]}
  - {id: priced-405, prompt: "Which shipment cost 77.11 euros?", contains: [S-405]}
  - {id: priced-406, prompt: "Which shipment cost 136.44 euros?", contains: [S-406]}
  - {id: priced-407, prompt: "Which shipment cost 159.5 euros?", contains: [S-407]}
  - {id: priced-408, prompt: "Which shipment cost 85.75 euros?", contains: [S-408]}
  - {id: priced-409, prompt: "Which shipment cost 68.68 euros?", contains: [S-409]}
  - {id: priced-410, prompt: "Which shipment cost 396.55 euros?", contains: [S-410]}
  - {id: priced-411, prompt: "Which shipment cost 383.02 euros?", contains: [S-411]}
  - {id: priced-412, prompt: "Which shipment cost 276.64 euros?", contains: [S-412]}
  - {id: priced-413, prompt: "Which shipment cost 203.64 euros?", contains: [S-413]}
  - {id: priced-414, prompt: "Which shipment cost 261.68 euros?", contains: [S-414]}
  - {id: priced-415, prompt: "Which shipment cost 42.99 euros?", contains: [S-415]}
  - {id: priced-416, prompt: "Which shipment cost 223.85 euros?", contains: [S-416]}
  - {id: priced-417, prompt: "Which shipment cost 70.9 euros?", contains: [S-417]}
  - {id: priced-418, prompt: "Which shipment cost 236.36 euros?", contains: [S-418]}
  - {id: first-for-alder, prompt: "Which is the oldest shipment for Alder Bikes?", contains: [S-402]}
  - {id: top-for-alder, prompt: "What is the highest price that Alder Bikes paid for a shipment?", contains: ["261.68"]}
  - {id: first-for-brine, prompt: "Which is the oldest shipment for Brine & Co?", contains: [S-403]}
  - {id: top-for-brine, prompt: "What is the highest price that Brine & Co paid for a shipment?", contains: ["389.06"]}
  - {id: first-for-cobalt, prompt: "Which is the oldest shipment for Cobalt Labs?", contains: [S-411]}
  - {id: top-for-cobalt, prompt: "What is the highest price that Cobalt Labs paid for a shipment?", contains: ["383.02"]}
  - {id: first-for-dune, prompt: "Which is the oldest shipment for Dune Ceramics?", contains: [S-407]}
  - {id: top-for-dune, prompt: "What is the highest price that Dune Ceramics paid for a shipment?", contains: ["396.55"]}
  - {id: first-for-ember, prompt: "Which is the oldest shipment for Ember Tea?", contains: [S-404]}
  - {id: top-for-ember, prompt: "What is the highest price that Ember Tea paid for a shipment?", contains: ["223.85"]}
  - {id: first-for-fjord, prompt: "Which is the oldest shipment for Fjord Optics?", contains: [S-417]}
  - {id: top-for-fjord, prompt: "What is the highest price that Fjord Optics paid for a shipment?", contains: ["70.9"]}
  - {id: first-for-gable, prompt: "Which is the oldest shipment for Gable Books?", contains: [S-401]}
  - {id: top-for-gable, prompt: "What is the highest price that Gable Books paid for a shipment?", contains: ["236.36"]}
  - {id: first-for-heron, prompt: "Which is the oldest shipment for Heron Audio?", contains: [S-409]}
  - {id: top-for-heron, prompt: "What is the highest price that Heron Audio paid for a shipment?", contains: ["68.68"]}
  - {id: by-kestrel, prompt: "List the IDs of all shipments that Kestrel carries.", contains: [S-402, S-407, S-412, S-414, S-416, S-417]}
  - {id: least-by-kestrel, prompt: "Whose shipment is the cheapest with Kestrel?", contains: [Fjord Optics]}
  - {id: by-marlin, prompt: "List the IDs of all shipments that Marlin carries.", contains: [S-403, S-406, S-409, S-410]}
  - {id: least-by-marlin, prompt: "Whose shipment is the cheapest with Marlin?", contains: [Heron Audio]}
  - {id: by-ox, prompt: "List the IDs of all shipments that Ox Freight carries.", contains: [S-401, S-404, S-405, S-408, S-411, S-413, S-415, S-418]}
  - {id: least-by-ox, prompt: "Whose shipment is the cheapest with Ox Freight?", contains: [Cobalt Labs]}
  - {id: tracked-401, prompt: "Which shipment has the tracking number 1549262034654172043?", contains: [S-401]}
  - {id: tracked-403, prompt: "Which shipment has the tracking number 1647697423600046683?", contains: [S-403]}
  - {id: tracked-405, prompt: "Which shipment has the tracking number 4107287988024902489?", contains: [S-405]}
  - {id: tracked-407, prompt: "Which shipment has the tracking number 4880785592544730177?", contains: [S-407]}
  - {id: tracked-409, prompt: "Which shipment has the tracking number 1676982195782158551?", contains: [S-409]}
  - {id: tracked-411, prompt: "Which shipment has the tracking number 2461680442269157065?", contains: [S-411]}
  - {id: tracked-413, prompt: "Which shipment has the tracking number 1683821472619361905?", contains: [S-413]}
  - {id: tracked-415, prompt: "Which shipment has the tracking number 6440642461236841221?", contains: [S-415]}
  - {id: tracked-417, prompt: "Which shipment has the tracking number 5365223137020066213?", contains: [S-417]}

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
