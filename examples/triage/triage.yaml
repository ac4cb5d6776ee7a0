# Classifies a ticket, pages someone if it is urgent, and files it either way.
entry_node: classify
nodes:
  - key: classify
    type: llm
    config:
      instructions: Classify the support ticket. It is urgent only if the service is down or data is at risk.
      prompt: "{{ input.text }}"
      output_schema:
        type: object
        properties:
          team: { type: string, enum: [billing, engineering, support] }
          urgent: { type: boolean }
        required: [team, urgent]
        additionalProperties: false
  - key: page
    type: tool
    config:
      server_code: helpdesk
      tool_name: page
      input: { ticket: "{{ input.id }}", team: "{{ steps.classify.team }}" }
  - key: assign
    type: tool
    config:
      server_code: helpdesk
      tool_name: assign
      input: { ticket: "{{ input.id }}", team: "{{ steps.classify.team }}" }
edges:
  - { from: classify, to: page, when: steps.classify.urgent }
  - { from: classify, to: assign }
output:
  ticket: "{{ input.id }}"
  team: "{{ steps.classify.team }}"
  urgent: "{{ steps.classify.urgent }}"
