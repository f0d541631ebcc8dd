# A case for `tokpare bench generation --case-file`.
task: |
  File ticket 4821, titled "Export times out". It is urgent.
  Its steps are: step 1, open the report; step 2, choose CSV.
schema:
  type: object
  additionalProperties: false
  required: [number, title, urgent, steps]
  properties:
    number: {type: integer}
    title: {type: string}
    urgent: {type: boolean}
    steps:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [step, action]
        properties:
          step: {type: integer}
          action: {type: string}
gold:
  number: 4821
  title: Export times out
  urgent: true
  steps:
    - {step: 1, action: open the report}
    - {step: 2, action: choose CSV}
match_by: step
