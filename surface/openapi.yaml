components:
  parameters:
    TraceId:
      description: Up to 128 letters, digits and "_.:-". Anything else is replaced by a new id.
      in: header
      name: X-Trace-ID
      schema:
        type: string
  responses:
    Error:
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/Error"
      description: Any other error.
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error400:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - VALIDATION_FAILED
                  - INVALID_ID
                  - PARENT_RUN_THREAD_MISMATCH
                  - PROVIDER_NOT_FOUND
                  - MODEL_NOT_CONFIGURED
                  - AGENT_ROUTE_INVALID
                  - MCP_INVALID_CONFIG
            type: object
      description: "Bad Request: VALIDATION_FAILED, INVALID_ID, PARENT_RUN_THREAD_MISMATCH, PROVIDER_NOT_FOUND, MODEL_NOT_CONFIGURED, AGENT_ROUTE_INVALID, MCP_INVALID_CONFIG."
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error401:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - AUTH_MISSING_TOKEN
                  - AUTH_INVALID_TOKEN
                  - AUTH_INVALID_CREDENTIALS
            type: object
      description: "Unauthorized: AUTH_MISSING_TOKEN, AUTH_INVALID_TOKEN, AUTH_INVALID_CREDENTIALS."
      headers:
        WWW-Authenticate:
          description: The Bearer challenge.
          schema:
            type: string
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error403:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - AUTH_FORBIDDEN
            type: object
      description: "Forbidden: AUTH_FORBIDDEN."
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error404:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - ROUTE_NOT_FOUND
                  - AGENT_NOT_FOUND
                  - AGENT_ROUTE_NOT_FOUND
                  - CAPABILITY_NOT_FOUND
                  - ENDPOINT_NOT_FOUND
                  - WORKFLOW_NOT_FOUND
                  - MCP_SERVER_NOT_FOUND
                  - RUN_NOT_FOUND
                  - THREAD_NOT_FOUND
                  - INTERRUPT_NOT_FOUND
                  - USER_NOT_FOUND
                  - LOOP_NOT_FOUND
                  - DELEGATION_NOT_FOUND
            type: object
      description: "Not Found: ROUTE_NOT_FOUND, AGENT_NOT_FOUND, AGENT_ROUTE_NOT_FOUND, CAPABILITY_NOT_FOUND, ENDPOINT_NOT_FOUND, WORKFLOW_NOT_FOUND, MCP_SERVER_NOT_FOUND, RUN_NOT_FOUND, THREAD_NOT_FOUND, INTERRUPT_NOT_FOUND, USER_NOT_FOUND, LOOP_NOT_FOUND, DELEGATION_NOT_FOUND."
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error409:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - DELEGATION_CONFLICT
                  - USER_ALREADY_EXISTS
                  - AGENT_ALREADY_EXISTS
                  - AGENT_INVALID_STATE
                  - CAPABILITY_ALREADY_EXISTS
                  - ENDPOINT_ALREADY_EXISTS
                  - WORKFLOW_ALREADY_EXISTS
                  - WORKFLOW_INVALID_STATE
                  - MCP_SERVER_ALREADY_EXISTS
                  - MCP_SERVER_INVALID_STATE
                  - RUN_ALREADY_EXISTS
                  - RUN_INVALID_STATE
                  - RUN_NOT_REPLAYABLE
                  - RUN_CLAIM_LOST
                  - INTERRUPT_ALREADY_RESOLVED
                  - THREAD_UNAVAILABLE
                  - MESSAGE_CONFLICT
                  - IDEMPOTENCY_KEY_REUSED
            type: object
      description: "Conflict: DELEGATION_CONFLICT, USER_ALREADY_EXISTS, AGENT_ALREADY_EXISTS, AGENT_INVALID_STATE, CAPABILITY_ALREADY_EXISTS, ENDPOINT_ALREADY_EXISTS, WORKFLOW_ALREADY_EXISTS, WORKFLOW_INVALID_STATE, MCP_SERVER_ALREADY_EXISTS, MCP_SERVER_INVALID_STATE, RUN_ALREADY_EXISTS, RUN_INVALID_STATE, RUN_NOT_REPLAYABLE, RUN_CLAIM_LOST, INTERRUPT_ALREADY_RESOLVED, THREAD_UNAVAILABLE, MESSAGE_CONFLICT, IDEMPOTENCY_KEY_REUSED."
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error413:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - PAYLOAD_TOO_LARGE
            type: object
      description: "Payload Too Large: PAYLOAD_TOO_LARGE."
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error422:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - AGENT_PUBLISH_VALIDATION_FAILED
            type: object
      description: "Unprocessable Entity: AGENT_PUBLISH_VALIDATION_FAILED."
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error429:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - RATE_LIMITED
            type: object
      description: "Too Many Requests: RATE_LIMITED."
      headers:
        Retry-After:
          description: Seconds to wait.
          schema:
            type: string
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error500:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - INTERNAL_ERROR
                  - STREAM_INTERRUPTED
            type: object
      description: "Internal Server Error: INTERNAL_ERROR, STREAM_INTERRUPTED."
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error502:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - ENDPOINT_HEALTH_CHECK_FAILED
                  - MCP_SERVER_UNHEALTHY
            type: object
      description: "Bad Gateway: ENDPOINT_HEALTH_CHECK_FAILED, MCP_SERVER_UNHEALTHY."
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
    Error503:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
            properties:
              code:
                enum:
                  - AGENT_ROUTE_UNAVAILABLE
                  - MCP_CREDENTIAL_NOT_FOUND
                  - SERVICE_UNAVAILABLE
            type: object
      description: "Service Unavailable: AGENT_ROUTE_UNAVAILABLE, MCP_CREDENTIAL_NOT_FOUND, SERVICE_UNAVAILABLE."
      headers:
        X-Trace-ID:
          description: The request's trace id.
          schema:
            type: string
  schemas:
    Agent:
      properties:
        agent_code:
          type: string
        created_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
        description:
          type: string
        name:
          description: Of an agent written in code, the same as agent_code.
          type: string
        owner_user_id:
          type:
            - string
            - "null"
        source:
          description: What the app's code defines cannot be changed here.
          enum:
            - code
            - stored
          type: string
        status:
          enum:
            - inactive
            - active
          type: string
        tenant:
          type:
            - string
            - "null"
        updated_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
      required:
        - agent_code
        - name
        - description
        - source
        - owner_user_id
        - tenant
        - status
        - created_at
        - updated_at
      type: object
    AgentDetail:
      properties:
        active_workflow:
          anyOf:
            - properties:
                checksum:
                  type: string
                id:
                  type: string
                version:
                  maximum: 9007199254740991
                  minimum: -9007199254740991
                  type: integer
              required:
                - id
                - version
                - checksum
              type: object
            - type: "null"
          description: The highest active version.
        agent_code:
          type: string
        capabilities:
          items:
            $ref: "#/components/schemas/Capability"
          type: array
        created_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
        description:
          type: string
        endpoints:
          items:
            $ref: "#/components/schemas/Endpoint"
          type: array
        name:
          description: Of an agent written in code, the same as agent_code.
          type: string
        owner_user_id:
          type:
            - string
            - "null"
        source:
          description: What the app's code defines cannot be changed here.
          enum:
            - code
            - stored
          type: string
        status:
          enum:
            - inactive
            - active
          type: string
        suspended:
          description: It is inactive only until an endpoint is healthy again.
          type: boolean
        tenant:
          type:
            - string
            - "null"
        updated_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
      required:
        - agent_code
        - name
        - description
        - source
        - owner_user_id
        - tenant
        - status
        - created_at
        - updated_at
        - suspended
        - capabilities
        - endpoints
        - active_workflow
      type: object
    AguiEvent:
      additionalProperties: {}
      description: An event of the AG-UI protocol. The last is RUN_FINISHED or RUN_ERROR.
      properties:
        type:
          enum:
            - TEXT_MESSAGE_START
            - TEXT_MESSAGE_CONTENT
            - TEXT_MESSAGE_END
            - TEXT_MESSAGE_CHUNK
            - TOOL_CALL_START
            - TOOL_CALL_ARGS
            - TOOL_CALL_END
            - TOOL_CALL_CHUNK
            - TOOL_CALL_RESULT
            - STATE_SNAPSHOT
            - STATE_DELTA
            - MESSAGES_SNAPSHOT
            - ACTIVITY_SNAPSHOT
            - ACTIVITY_DELTA
            - RAW
            - CUSTOM
            - RUN_STARTED
            - RUN_FINISHED
            - RUN_ERROR
            - STEP_STARTED
            - STEP_FINISHED
            - REASONING_START
            - REASONING_MESSAGE_START
            - REASONING_MESSAGE_CONTENT
            - REASONING_MESSAGE_END
            - REASONING_MESSAGE_CHUNK
            - REASONING_END
            - REASONING_ENCRYPTED_VALUE
            - SUBAGENT_STARTED
            - SUBAGENT_FINISHED
            - SUBAGENT_ERROR
          type: string
      required:
        - type
      type: object
    Capability:
      properties:
        agent_code:
          type: string
        capability_code:
          type: string
        capability_type:
          enum:
            - workflow
            - remote
            - tool
            - custom
          type: string
        config:
          anyOf:
            - additionalProperties: {}
              properties: {}
              type: object
            - type: "null"
        created_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
        description:
          type: string
        input_schema:
          anyOf:
            - additionalProperties: {}
              properties: {}
              type: object
            - type: "null"
        name:
          type: string
        output_schema:
          anyOf:
            - additionalProperties: {}
              properties: {}
              type: object
            - type: "null"
        status:
          enum:
            - active
            - inactive
          type: string
        updated_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
        version:
          type: string
        workflow_id:
          type:
            - string
            - "null"
        workflow_version:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
      required:
        - agent_code
        - capability_code
        - name
        - description
        - capability_type
        - version
        - workflow_id
        - workflow_version
        - input_schema
        - output_schema
        - config
        - status
        - created_at
        - updated_at
      type: object
    Delegation:
      description: One row per request to another agent.
      properties:
        a2a_task_id:
          description: The agent's id for the task.
          type:
            - string
            - "null"
        accepted_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When the agent took the task.
        capability:
          description: The capability that was asked for.
          type:
            - string
            - "null"
        child_run_id:
          description: A local agent's run.
          type:
            - string
            - "null"
        created_at:
          description: When it was made.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        delegation_id:
          description: The delegation.
          type: string
        depth:
          description: 1 for a run that no agent asked for, 2 for its child, and so on.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        endpoint_code:
          description: The endpoint that was called. Null for a local agent.
          type:
            - string
            - "null"
        erased_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When its text was erased.
        error_code:
          description: Why it did not succeed.
          type:
            - string
            - "null"
        error_message:
          description: The error in words.
          type:
            - string
            - "null"
        expires_at:
          description: Its deadline.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        finished_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it was settled.
        group_step_key:
          description: "Of a group's member: the group's step."
          type:
            - string
            - "null"
        input:
          description: What the agent was sent.
        member_key:
          description: "Of a group's member: its key."
          type:
            - string
            - "null"
        output:
          description: Its result.
        parent_run_id:
          description: The run that asked.
          type: string
        parent_step_key:
          description: The step that asked.
          type: string
        selection_reason:
          description: Why that agent and endpoint were chosen.
          type: string
        source_agent:
          description: The agent that asked.
          type: string
        status:
          description: pending, accepted, input_required, succeeded, failed, cancelled or timed_out.
          type: string
        target_agent:
          description: The agent that was asked.
          type: string
        tenant:
          description: Their tenant.
          type:
            - string
            - "null"
        thread_id:
          description: The parent's thread.
          type:
            - string
            - "null"
        trace_id:
          description: The parent's trace.
          type: string
        user_id:
          description: On whose behalf the work is done.
          type: string
      required:
        - delegation_id
        - parent_run_id
        - parent_step_key
        - group_step_key
        - member_key
        - thread_id
        - trace_id
        - user_id
        - tenant
        - source_agent
        - target_agent
        - capability
        - endpoint_code
        - selection_reason
        - depth
        - child_run_id
        - a2a_task_id
        - status
        - error_code
        - created_at
        - accepted_at
        - expires_at
        - finished_at
        - erased_at
        - error_message
        - input
        - output
      type: object
    DelegationGroup:
      properties:
        cancelled_members:
          description: Those that were cancelled, also by its being decided.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        created_at:
          description: When it began.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        error_message:
          description: The error in words.
          type:
            - string
            - "null"
        failed_members:
          description: Those that failed or ran out of time before it was decided.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        finished_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it was decided.
        group_id:
          description: The run's id, a colon and the step's sequence.
          type: string
        members:
          items:
            properties:
              capability:
                type:
                  - string
                  - "null"
              delegation_id:
                type:
                  - string
                  - "null"
              error:
                type: string
              key:
                type: string
              result: {}
              status:
                description: pending, waiting, succeeded, failed, cancelled, or running if it was left to finish.
                type: string
              target_agent:
                type:
                  - string
                  - "null"
              task_id:
                type:
                  - string
                  - "null"
            required:
              - key
              - target_agent
              - capability
              - delegation_id
              - task_id
              - status
              - result
            type: object
          type: array
        parent_run_id:
          description: The run.
          type: string
        parent_step_key:
          description: The group's step.
          type: string
        required_successes:
          description: How many members must succeed.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        status:
          description: waiting, succeeded, failed or cancelled.
          type: string
        strategy:
          description: all, any or quorum.
          type: string
        succeeded_members:
          description: Those that succeeded before it was decided.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        total_members:
          description: How many it has.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        user_id:
          description: The owner.
          type: string
      required:
        - group_id
        - parent_run_id
        - parent_step_key
        - user_id
        - tenant
        - strategy
        - required_successes
        - total_members
        - succeeded_members
        - failed_members
        - cancelled_members
        - status
        - created_at
        - finished_at
        - error_message
        - members
      type: object
    Endpoint:
      properties:
        address:
          type: string
        agent_code:
          type: string
        auth_type:
          enum:
            - goai_hmac_sha256
            - bearer
            - none
            - by_card
          type: string
        config:
          anyOf:
            - additionalProperties: {}
              properties: {}
              type: object
            - type: "null"
        created_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
        credential_ref:
          type:
            - string
            - "null"
        endpoint_code:
          type: string
        last_error:
          type:
            - string
            - "null"
        last_healthy_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
        protocol:
          const: a2a
          type: string
        status:
          enum:
            - inactive
            - active
            - unhealthy
          type: string
        transport:
          enum:
            - http
            - https
          type: string
        trusted:
          type: boolean
        updated_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
      required:
        - agent_code
        - endpoint_code
        - protocol
        - transport
        - address
        - auth_type
        - credential_ref
        - trusted
        - config
        - status
        - last_healthy_at
        - last_error
        - created_at
        - updated_at
      type: object
    Error:
      properties:
        code:
          description: Names the error.
          type: string
        data:
          anyOf:
            - items:
                properties:
                  field:
                    type: string
                  reason:
                    type: string
                required:
                  - field
                  - reason
                type: object
              type: array
            - type: "null"
        message:
          description: Says what to do.
          type: string
        trace_id:
          description: The same as the X-Trace-ID header.
          type: string
      required:
        - code
        - message
        - data
        - trace_id
      type: object
    Evaluation:
      description: One row per score of a run, and one per person who rated it. A person's later rating replaces theirs.
      properties:
        agent_code:
          description: The run's agent.
          type: string
        cost_usd:
          description: What asking it cost, which is no part of the run's cost. Null if unknown.
          type:
            - number
            - "null"
        created_at:
          description: When it was first given.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        error_message:
          description: Why the scorer gave no score.
          type:
            - string
            - "null"
        eval_id:
          description: The refold eval that asked for the score. Null for a live run's, and for a rating.
          type:
            - string
            - "null"
        evaluation_id:
          description: The run's id, a colon and the evaluation's place among those of the run.
          type: string
        evaluator_code:
          description: The evaluator's name, or feedback for a person's rating.
          type: string
        input_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens sent to that model.
        loop_id:
          description: The run's own loop.
          type: string
        model:
          description: The model that it asked.
          type:
            - string
            - "null"
        output_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens that it wrote.
        provider:
          description: The provider that the scorer asked, if any.
          type:
            - string
            - "null"
        rated_by:
          description: "Of a rating: the user who gave it."
          type:
            - string
            - "null"
        result:
          description: A scorer's reason, or a person's rating and comment.
        run_id:
          description: The run.
          type: string
        score:
          anyOf:
            - maximum: 1
              minimum: 0
              type: number
            - type: "null"
          description: From 0 to 1. A thumb up is 1, and a thumb down 0. Null unless the status is success.
        status:
          description: success, failed (the scorer gave no score) or skipped (it does not apply to the run).
          type: string
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        updated_at:
          description: When it last changed.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        user_id:
          description: The run's owner.
          type: string
      required:
        - evaluation_id
        - run_id
        - loop_id
        - agent_code
        - user_id
        - tenant
        - evaluator_code
        - eval_id
        - rated_by
        - status
        - score
        - provider
        - model
        - input_tokens
        - output_tokens
        - cost_usd
        - created_at
        - updated_at
        - error_message
        - result
      type: object
    Event:
      properties:
        at:
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        causation_id:
          type:
            - string
            - "null"
        content:
          description: What people, models and tools wrote.
        correlation_id:
          description: The run's trace id.
          type: string
        data:
          additionalProperties: {}
          description: The facts.
          propertyNames:
            type: string
          type: object
        id:
          type: string
        position:
          description: Its place in the whole log.
          type: string
        schema_version:
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        type:
          type: string
        version:
          description: Its place in the run's stream.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
      required:
        - id
        - version
        - position
        - type
        - schema_version
        - at
        - correlation_id
        - causation_id
        - data
        - content
      type: object
    EventReceipt:
      properties:
        event_id:
          description: The Idempotency-Key, or a new id.
          type: string
        runs:
          description: One for each flow that subscribes to the topic.
          items:
            properties:
              agent_code:
                type: string
              run_id:
                type: string
              status:
                enum:
                  - queued
                  - running
                  - waiting_input
                  - waiting_external
                  - success
                  - failed
                  - cancelled
                type: string
            required:
              - run_id
              - agent_code
              - status
            type: object
          type: array
      required:
        - event_id
        - runs
      type: object
    Interrupt:
      description: One row per wait for a person or a front end.
      properties:
        agent_code:
          description: The run's agent.
          type: string
        answered_by:
          description: The user who answered.
          type:
            - string
            - "null"
        approver_scope:
          description: The scope that lets someone other than the owner answer.
          type:
            - string
            - "null"
        asked_by:
          description: "Of a wait that stands for one at another agent: that agent."
          type:
            - string
            - "null"
        called_at:
          description: When the step was scheduled.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        child_run_id:
          description: "If that agent is local: its run, which has a row for the same wait."
          type:
            - string
            - "null"
        created_at:
          description: When the wait began.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        decision:
          description: approved, denied, retry, done or failed.
          type:
            - string
            - "null"
        expires_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it runs out.
        finished_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it ended.
        input:
          description: The call's arguments, as they were shown, or what the node that asks was given.
        interrupt_id:
          description: The interrupt.
          type: string
        message:
          description: The question.
          type:
            - string
            - "null"
        metadata:
          description: "Of a question: the metadata that its node declares."
        payload:
          description: The answer, with any edited arguments.
        proposed_input:
          description: "While an approval is open: the arguments before the schema changed them, if it did. An edit takes this form."
        question:
          description: "Of a question: its name, which is its node's interrupt_id."
          type:
            - string
            - "null"
        question_reason:
          description: "Of a question: the reason that its node declares."
          type:
            - string
            - "null"
        reason:
          description: tool_call (an approval), tool_outcome_unknown, frontend_tool or input_required (a question).
          type: string
        response_schema:
          description: The JSON Schema that an answer must fit.
        run_id:
          description: The run.
          type: string
        status:
          description: open, resolved, cancelled, expired or abandoned (the run was stopped first).
          type: string
        step_key:
          description: The step that waits.
          type: string
        step_sequence:
          description: That step's place in its run.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        tool:
          description: The tool's name. Null for a flow's question.
          type:
            - string
            - "null"
        tool_call_id:
          description: The model's id for the call. Null for a node.
          type:
            - string
            - "null"
        user_id:
          description: The owner.
          type: string
      required:
        - interrupt_id
        - run_id
        - step_key
        - step_sequence
        - agent_code
        - user_id
        - tenant
        - reason
        - status
        - decision
        - tool
        - tool_call_id
        - question
        - question_reason
        - asked_by
        - child_run_id
        - approver_scope
        - answered_by
        - called_at
        - created_at
        - expires_at
        - finished_at
        - message
        - response_schema
        - metadata
        - input
        - proposed_input
        - payload
      type: object
    Loop:
      description: One row per run, and one per attempt at a step.
      properties:
        agent_code:
          description: The run's agent.
          type: string
        created_at:
          description: When the run was accepted, or the step scheduled.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        delegation_id:
          description: The delegation that the step made, or that asked for the run.
          type:
            - string
            - "null"
        error_code:
          description: Why it did not succeed.
          type:
            - string
            - "null"
        error_message:
          description: The error in words.
          type:
            - string
            - "null"
        finished_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it ended.
        input_snapshot:
          description: The input of the run or of the step.
        input_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens sent to the model.
        latency_ms:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: From start to finish.
        loop_id:
          description: "The run's id. Of a step: that, a colon, the step's sequence, a dot and the attempt."
          type: string
        loop_type:
          description: run, step, or delegation for a step that asked another agent.
          type: string
        model:
          description: "The model that was called. Of a run: the one that its caller chose."
          type:
            - string
            - "null"
        output_snapshot:
          description: Its output.
        output_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens that the model wrote.
        parent_loop_id:
          description: "Of a step: its parent step's first attempt, or else the run's loop."
          type:
            - string
            - "null"
        prompt_version:
          description: The checksum of the agent's definition.
          type: string
        provider:
          description: "The provider that was called. Of a run: the one that its caller chose."
          type:
            - string
            - "null"
        run_id:
          description: The run.
          type: string
        started_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it began.
        status:
          description: The status of the run or of the attempt.
          type: string
        step_key:
          description: The step's path.
          type:
            - string
            - "null"
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        thread_id:
          description: The run's thread.
          type:
            - string
            - "null"
        total_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Both together. Null if either is unknown.
        trace_id:
          description: The run's trace.
          type: string
        updated_at:
          description: When it last changed.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        user_id:
          description: The owner.
          type: string
      required:
        - loop_id
        - parent_loop_id
        - loop_type
        - run_id
        - thread_id
        - trace_id
        - delegation_id
        - agent_code
        - user_id
        - tenant
        - step_key
        - status
        - prompt_version
        - provider
        - model
        - input_tokens
        - output_tokens
        - total_tokens
        - latency_ms
        - error_code
        - created_at
        - started_at
        - finished_at
        - updated_at
        - error_message
        - input_snapshot
        - output_snapshot
      type: object
    LoopDetail:
      properties:
        agent_code:
          description: The run's agent.
          type: string
        created_at:
          description: When the run was accepted, or the step scheduled.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        delegation_id:
          description: The delegation that the step made, or that asked for the run.
          type:
            - string
            - "null"
        error_code:
          description: Why it did not succeed.
          type:
            - string
            - "null"
        error_message:
          description: The error in words.
          type:
            - string
            - "null"
        evaluations:
          items:
            $ref: "#/components/schemas/Evaluation"
          type: array
        finished_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it ended.
        input_snapshot:
          description: The input of the run or of the step.
        input_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens sent to the model.
        latency_ms:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: From start to finish.
        loop_id:
          description: "The run's id. Of a step: that, a colon, the step's sequence, a dot and the attempt."
          type: string
        loop_type:
          description: run, step, or delegation for a step that asked another agent.
          type: string
        model:
          description: "The model that was called. Of a run: the one that its caller chose."
          type:
            - string
            - "null"
        output_snapshot:
          description: Its output.
        output_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens that the model wrote.
        parent_loop_id:
          description: "Of a step: its parent step's first attempt, or else the run's loop."
          type:
            - string
            - "null"
        prompt_version:
          description: The checksum of the agent's definition.
          type: string
        provider:
          description: "The provider that was called. Of a run: the one that its caller chose."
          type:
            - string
            - "null"
        run_id:
          description: The run.
          type: string
        started_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it began.
        status:
          description: The status of the run or of the attempt.
          type: string
        step_key:
          description: The step's path.
          type:
            - string
            - "null"
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        thread_id:
          description: The run's thread.
          type:
            - string
            - "null"
        total_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Both together. Null if either is unknown.
        trace_id:
          description: The run's trace.
          type: string
        updated_at:
          description: When it last changed.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        user_id:
          description: The owner.
          type: string
      required:
        - loop_id
        - parent_loop_id
        - loop_type
        - run_id
        - thread_id
        - trace_id
        - delegation_id
        - agent_code
        - user_id
        - tenant
        - step_key
        - status
        - prompt_version
        - provider
        - model
        - input_tokens
        - output_tokens
        - total_tokens
        - latency_ms
        - error_code
        - created_at
        - started_at
        - finished_at
        - updated_at
        - error_message
        - input_snapshot
        - output_snapshot
        - evaluations
      type: object
    McpServer:
      properties:
        auth_type:
          enum:
            - none
            - bearer
          type: string
        config_version:
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        created_at:
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        credential_ref:
          type:
            - string
            - "null"
        description:
          type: string
        endpoint:
          type: string
        last_error:
          type:
            - string
            - "null"
        last_healthy_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
        name:
          type: string
        owner_user_id:
          type: string
        server_code:
          type: string
        status:
          enum:
            - inactive
            - active
            - unhealthy
          type: string
        tenant:
          type:
            - string
            - "null"
        tools:
          anyOf:
            - additionalProperties:
                properties:
                  approval:
                    type: boolean
                  idempotent:
                    type: boolean
                  read_only:
                    type: boolean
                  scopes:
                    items:
                      type: string
                    type: array
                required:
                  - read_only
                  - idempotent
                  - approval
                  - scopes
                type: object
              propertyNames:
                type: string
              type: object
            - type: "null"
        transport:
          const: streamable_http
          type: string
        updated_at:
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
      required:
        - server_code
        - name
        - description
        - transport
        - endpoint
        - auth_type
        - credential_ref
        - tools
        - owner_user_id
        - tenant
        - status
        - config_version
        - last_error
        - last_healthy_at
        - created_at
        - updated_at
      type: object
    McpTool:
      properties:
        allowed:
          type: boolean
        approval:
          type: boolean
        created_at:
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        description:
          type: string
        idempotent:
          type: boolean
        input_schema:
          additionalProperties: {}
          properties: {}
          type: object
        output_schema:
          anyOf:
            - additionalProperties: {}
              properties: {}
              type: object
            - type: "null"
        read_only:
          type: boolean
        scopes:
          items:
            type: string
          type: array
        tool_name:
          type: string
        updated_at:
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
      required:
        - tool_name
        - description
        - input_schema
        - output_schema
        - allowed
        - read_only
        - idempotent
        - approval
        - scopes
        - created_at
        - updated_at
      type: object
    Message:
      description: One row per message of a thread, on any branch.
      properties:
        content:
          description: Its text. Empty once it is erased.
          type: string
        created_at:
          description: When it joined the thread.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        failed:
          description: "Of a tool message: whether the call failed or was refused."
          type:
            - boolean
            - "null"
        imported:
          description: Whether it is an assistant message that a client supplied as earlier history.
          type: boolean
        message_id:
          description: Its id for clients. An edited message keeps it on the new branch.
          type: string
        parent_sequence:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The message that it follows. Two with the same parent are branches.
        parts:
          description: "Of a user message sent in parts: all of them, attachments included."
        reasoning:
          description: The model's reasoning.
          type:
            - string
            - "null"
        role:
          description: user, assistant or tool.
          type: string
        run_id:
          description: The run that added it.
          type: string
        sequence:
          description: Its place in the order of recording, from 1.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        thread_id:
          description: The thread.
          type: string
        tool_call_id:
          description: "Of a tool message: the call that it answers."
          type:
            - string
            - "null"
        tool_calls:
          description: The calls that the model made, each with id, name and arguments.
        user_id:
          description: The owner.
          type: string
      required:
        - thread_id
        - sequence
        - parent_sequence
        - message_id
        - run_id
        - user_id
        - tenant
        - role
        - tool_call_id
        - failed
        - imported
        - created_at
        - content
        - reasoning
        - tool_calls
        - parts
      type: object
    ModelRequest:
      properties:
        attempt:
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        digest:
          description: Of the request below.
          type: string
        instructions:
          description: The part of `system` that the agent's author wrote.
          type: string
        messages:
          description: A user's or a tool's has `content`, and the model's own has `parts`.
          items:
            additionalProperties: {}
            properties:
              role:
                enum:
                  - user
                  - assistant
                  - tool
                type: string
            required:
              - role
            type: object
          type: array
        model:
          type:
            - string
            - "null"
        output_schema:
          anyOf:
            - additionalProperties: {}
              properties: {}
              type: object
            - type: "null"
        provider:
          type:
            - string
            - "null"
        step_key:
          type: string
        system:
          type: string
        tools:
          items:
            properties:
              description:
                type: string
              input_schema:
                additionalProperties: {}
                properties: {}
                type: object
              name:
                type: string
            required:
              - name
              - description
              - input_schema
            type: object
          type: array
        verified:
          description: Whether that is the digest which was recorded with the call. Null if the attempt recorded none.
          type:
            - boolean
            - "null"
      required:
        - step_key
        - attempt
        - provider
        - model
        - digest
        - verified
        - instructions
        - system
        - messages
        - tools
        - output_schema
      type: object
    Period:
      properties:
        cost_usd:
          description: Null if the cost of any call is unknown.
          type:
            - number
            - "null"
        failed:
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        from:
          description: When the period begins. A run counts where it was accepted.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        input_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
        known_cost_usd:
          description: The sum of the costs that are known.
          type:
            - number
            - "null"
        median_ms:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: From acceptance to the end, over the runs that succeeded.
        output_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
        p95_ms:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
        runs:
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        scores:
          items:
            properties:
              count:
                maximum: 9007199254740991
                minimum: -9007199254740991
                type: integer
              evaluator_code:
                type: string
              mean:
                type: number
            required:
              - evaluator_code
              - count
              - mean
            type: object
          type: array
      required:
        - from
        - runs
        - failed
        - input_tokens
        - output_tokens
        - cost_usd
        - known_cost_usd
        - median_ms
        - p95_ms
        - scores
      type: object
    PublishedAgent:
      properties:
        agent_code:
          type: string
        checksum:
          description: Of the highest active version, or of the code's, as in a run's definition_checksum.
          type: string
        description:
          type: string
        name:
          description: Of an agent written in code, the same as agent_code.
          type: string
        routes:
          description: Where to POST, from the API's root.
          properties:
            agui:
              type: string
            runs:
              type: string
          required:
            - agui
            - runs
          type: object
      required:
        - agent_code
        - name
        - description
        - checksum
        - routes
      type: object
    Run:
      description: One row per run.
      properties:
        agent_code:
          description: The agent.
          type: string
        app_release:
          description: The release of the app that accepted it, if the app names one.
          type:
            - string
            - "null"
        cache_read_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The part of input_tokens read from the provider's cache.
        cache_write_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The part of input_tokens written to the provider's cache.
        cost_usd:
          description: What its own model calls cost. Null if that of any is unknown.
          type:
            - number
            - "null"
        created_at:
          description: When it was accepted.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        definition_checksum:
          description: The version of the agent's definition that it is pinned to.
          type: string
        delegation_id:
          description: "Of a run that another agent asked for: that delegation."
          type:
            - string
            - "null"
        erased_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When its text was erased.
        error_code:
          description: Why it failed or was cancelled.
          type:
            - string
            - "null"
        error_message:
          description: The error in words.
          type:
            - string
            - "null"
        event_id:
          description: The id of that event.
          type:
            - string
            - "null"
        finished_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it ended.
        input:
          description: What it was asked. Of a conversation, only the new messages.
        input_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens sent to the model.
        known_cost_usd:
          description: The sum of those costs that are known.
          type:
            - number
            - "null"
        model:
          description: The model that the caller chose, if any.
          type:
            - string
            - "null"
        output:
          description: Its answer, once it has ended.
        output_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens that the model wrote.
        parent_run_id:
          description: The run that it branches from, or that delegated to it.
          type:
            - string
            - "null"
        provider:
          description: The provider that the caller chose, if any. The one that answered is in run_steps.
          type:
            - string
            - "null"
        published_by:
          description: Who published that event.
          type:
            - string
            - "null"
        reasoning_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The part of output_tokens spent on reasoning.
        run_id:
          description: The run.
          type: string
        run_ref:
          description: A hash of its id, which stands for it in the analytics views.
          type: string
        sent_by:
          description: The agent that signed the A2A message that started it.
          type:
            - string
            - "null"
        source_run_id:
          description: "Of a retry, a fork or a rerun: the run that it comes from."
          type:
            - string
            - "null"
        source_step:
          description: "Of a fork: the step_key at which it leaves that run."
          type:
            - string
            - "null"
        started_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When a worker first took it.
        status:
          description: queued, running, waiting_input, waiting_external, success, failed or cancelled.
          type: string
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        thread_id:
          description: The thread that it is a turn of.
          type:
            - string
            - "null"
        topic:
          description: The topic of the event that started it.
          type:
            - string
            - "null"
        trace_id:
          description: The trace of the request that started it.
          type: string
        tree_cost_usd:
          description: As cost_usd, with those agents. Null while one of them is at work.
          type:
            - number
            - "null"
        tree_input_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: As input_tokens, with the local agents that it delegated to, at any depth.
        tree_known_cost_usd:
          description: As known_cost_usd, with what those agents have reported.
          type:
            - number
            - "null"
        tree_output_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: As output_tokens, with those agents.
        trigger_type:
          description: api, manual, replay, schedule, webhook, event, mcp, retry, fork or eval.
          type: string
        unknown_calls:
          description: Its model calls whose cost is unknown.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        updated_at:
          description: When it last changed.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        user_id:
          description: The owner.
          type: string
        workflow_version:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: "Of a workflow that was saved over REST: its version."
      required:
        - run_id
        - run_ref
        - thread_id
        - parent_run_id
        - delegation_id
        - source_run_id
        - source_step
        - trace_id
        - agent_code
        - definition_checksum
        - app_release
        - workflow_version
        - user_id
        - tenant
        - trigger_type
        - topic
        - event_id
        - published_by
        - sent_by
        - status
        - error_code
        - provider
        - model
        - input_tokens
        - output_tokens
        - reasoning_tokens
        - cache_read_tokens
        - cache_write_tokens
        - cost_usd
        - known_cost_usd
        - unknown_calls
        - tree_input_tokens
        - tree_output_tokens
        - tree_cost_usd
        - tree_known_cost_usd
        - created_at
        - started_at
        - finished_at
        - updated_at
        - erased_at
        - error_message
        - input
        - output
      type: object
    RunDetail:
      properties:
        agent_code:
          description: The agent.
          type: string
        app_release:
          description: The release of the app that accepted it, if the app names one.
          type:
            - string
            - "null"
        cache_read_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The part of input_tokens read from the provider's cache.
        cache_write_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The part of input_tokens written to the provider's cache.
        cost_usd:
          description: What its own model calls cost. Null if that of any is unknown.
          type:
            - number
            - "null"
        created_at:
          description: When it was accepted.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        definition_checksum:
          description: The version of the agent's definition that it is pinned to.
          type: string
        delegation_groups:
          items:
            $ref: "#/components/schemas/DelegationGroup"
          type: array
        delegation_id:
          description: "Of a run that another agent asked for: that delegation."
          type:
            - string
            - "null"
        erased_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When its text was erased.
        error_code:
          description: Why it failed or was cancelled.
          type:
            - string
            - "null"
        error_message:
          description: The error in words.
          type:
            - string
            - "null"
        event_id:
          description: The id of that event.
          type:
            - string
            - "null"
        finished_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it ended.
        input:
          description: What it was asked. Of a conversation, only the new messages.
        input_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens sent to the model.
        interrupts:
          description: Its open questions.
          items:
            properties:
              agent_code:
                description: The run's agent.
                type: string
              answered_by:
                description: The user who answered.
                type:
                  - string
                  - "null"
              approver_scope:
                description: The scope that lets someone other than the owner answer.
                type:
                  - string
                  - "null"
              asked_by:
                description: "Of a wait that stands for one at another agent: that agent."
                type:
                  - string
                  - "null"
              called_at:
                description: When the step was scheduled.
                format: date-time
                pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                type: string
              child_run_id:
                description: "If that agent is local: its run, which has a row for the same wait."
                type:
                  - string
                  - "null"
              created_at:
                description: When the wait began.
                format: date-time
                pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                type: string
              decision:
                description: approved, denied, retry, done or failed.
                type:
                  - string
                  - "null"
              expires_at:
                anyOf:
                  - format: date-time
                    pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                    type: string
                  - type: "null"
                description: When it runs out.
              finished_at:
                anyOf:
                  - format: date-time
                    pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                    type: string
                  - type: "null"
                description: When it ended.
              id:
                description: The same as interrupt_id.
                type: string
              input:
                description: The call's arguments, as they were shown, or what the node that asks was given.
              interrupt_id:
                description: The interrupt.
                type: string
              message:
                description: The question.
                type:
                  - string
                  - "null"
              metadata:
                description: "Of a question: the metadata that its node declares."
              payload:
                description: The answer, with any edited arguments.
              proposed_input:
                description: "While an approval is open: the arguments before the schema changed them, if it did. An edit takes this form."
              question:
                description: "Of a question: its name, which is its node's interrupt_id."
                type:
                  - string
                  - "null"
              question_reason:
                description: "Of a question: the reason that its node declares."
                type:
                  - string
                  - "null"
              reason:
                description: tool_call (an approval), tool_outcome_unknown, frontend_tool or input_required (a question).
                type: string
              response_schema:
                description: The JSON Schema that an answer must fit.
              run_id:
                description: The run.
                type: string
              status:
                description: open, resolved, cancelled, expired or abandoned (the run was stopped first).
                type: string
              step_key:
                description: The step that waits.
                type: string
              step_sequence:
                description: That step's place in its run.
                maximum: 9007199254740991
                minimum: -9007199254740991
                type: integer
              tenant:
                description: The owner's tenant.
                type:
                  - string
                  - "null"
              tool:
                description: The tool's name. Null for a flow's question.
                type:
                  - string
                  - "null"
              tool_call_id:
                description: The model's id for the call. Null for a node.
                type:
                  - string
                  - "null"
              user_id:
                description: The owner.
                type: string
            required:
              - interrupt_id
              - run_id
              - step_key
              - step_sequence
              - agent_code
              - user_id
              - tenant
              - reason
              - status
              - decision
              - tool
              - tool_call_id
              - question
              - question_reason
              - asked_by
              - child_run_id
              - approver_scope
              - answered_by
              - called_at
              - created_at
              - expires_at
              - finished_at
              - message
              - response_schema
              - metadata
              - input
              - proposed_input
              - payload
              - id
            type: object
          type: array
        known_cost_usd:
          description: The sum of those costs that are known.
          type:
            - number
            - "null"
        model:
          description: The model that the caller chose, if any.
          type:
            - string
            - "null"
        output:
          description: Its answer, once it has ended.
        output_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens that the model wrote.
        parent_run_id:
          description: The run that it branches from, or that delegated to it.
          type:
            - string
            - "null"
        plan:
          anyOf:
            - items:
                properties:
                  status:
                    default: pending
                    enum:
                      - pending
                      - in_progress
                      - done
                    type: string
                  task:
                    maxLength: 500
                    minLength: 1
                    type: string
                required:
                  - task
                type: object
              maxItems: 100
              type: array
            - type: "null"
          description: The plan that its agent has recorded, if any.
        provider:
          description: The provider that the caller chose, if any. The one that answered is in run_steps.
          type:
            - string
            - "null"
        published_by:
          description: Who published that event.
          type:
            - string
            - "null"
        reasoning_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The part of output_tokens spent on reasoning.
        run_id:
          description: The run.
          type: string
        run_ref:
          description: A hash of its id, which stands for it in the analytics views.
          type: string
        sent_by:
          description: The agent that signed the A2A message that started it.
          type:
            - string
            - "null"
        source_run_id:
          description: "Of a retry, a fork or a rerun: the run that it comes from."
          type:
            - string
            - "null"
        source_step:
          description: "Of a fork: the step_key at which it leaves that run."
          type:
            - string
            - "null"
        started_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When a worker first took it.
        status:
          description: queued, running, waiting_input, waiting_external, success, failed or cancelled.
          type: string
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        thread_id:
          description: The thread that it is a turn of.
          type:
            - string
            - "null"
        topic:
          description: The topic of the event that started it.
          type:
            - string
            - "null"
        trace_id:
          description: The trace of the request that started it.
          type: string
        tree_cost_usd:
          description: As cost_usd, with those agents. Null while one of them is at work.
          type:
            - number
            - "null"
        tree_input_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: As input_tokens, with the local agents that it delegated to, at any depth.
        tree_known_cost_usd:
          description: As known_cost_usd, with what those agents have reported.
          type:
            - number
            - "null"
        tree_output_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: As output_tokens, with those agents.
        trigger_type:
          description: api, manual, replay, schedule, webhook, event, mcp, retry, fork or eval.
          type: string
        unknown_calls:
          description: Its model calls whose cost is unknown.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        updated_at:
          description: When it last changed.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        user_id:
          description: The owner.
          type: string
        version:
          description: How many of its events this holds.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        workflow_version:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: "Of a workflow that was saved over REST: its version."
      required:
        - run_id
        - run_ref
        - thread_id
        - parent_run_id
        - delegation_id
        - source_run_id
        - source_step
        - trace_id
        - agent_code
        - definition_checksum
        - app_release
        - workflow_version
        - user_id
        - tenant
        - trigger_type
        - topic
        - event_id
        - published_by
        - sent_by
        - status
        - error_code
        - provider
        - model
        - input_tokens
        - output_tokens
        - reasoning_tokens
        - cache_read_tokens
        - cache_write_tokens
        - cost_usd
        - known_cost_usd
        - unknown_calls
        - tree_input_tokens
        - tree_output_tokens
        - tree_cost_usd
        - tree_known_cost_usd
        - created_at
        - started_at
        - finished_at
        - updated_at
        - erased_at
        - error_message
        - input
        - output
        - version
        - plan
        - delegation_groups
        - interrupts
      type: object
    RunReceipt:
      properties:
        run_id:
          type: string
        status:
          enum:
            - queued
            - running
            - waiting_input
            - waiting_external
            - success
            - failed
            - cancelled
          type: string
      required:
        - run_id
        - status
      type: object
    RunWorkflow:
      properties:
        agent_code:
          type: string
        definition_checksum:
          type: string
        edges:
          items:
            properties:
              conditional:
                type: boolean
              from:
                type: string
              on:
                const: error
                type: string
              taken:
                description: Null until it is decided.
                type:
                  - boolean
                  - "null"
              to:
                type: string
            required:
              - from
              - to
              - conditional
              - taken
            type: object
          type: array
        entry_node:
          type: string
        nodes:
          items:
            properties:
              attempt:
                maximum: 9007199254740991
                minimum: -9007199254740991
                type: integer
              error:
                anyOf:
                  - properties:
                      code:
                        type: string
                      message:
                        type: string
                    required:
                      - code
                      - message
                    type: object
                  - type: "null"
              finished_at:
                anyOf:
                  - format: date-time
                    pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                    type: string
                  - type: "null"
              graph:
                additionalProperties: {}
                description: "Of a flow: its own entry_node, nodes and edges, in this shape."
                properties: {}
                type: object
              interrupt_ids:
                description: The open interrupts in it, at any depth.
                items:
                  type: string
                type: array
              iterations:
                description: Of a map or a loop.
                properties:
                  graph:
                    additionalProperties: {}
                    description: The body, where each node has `statuses` over all iterations.
                    properties: {}
                    type: object
                  statuses:
                    additionalProperties:
                      maximum: 9007199254740991
                      minimum: -9007199254740991
                      type: integer
                    description: How many iterations have each status.
                    propertyNames:
                      type: string
                    type: object
                  total:
                    anyOf:
                      - maximum: 9007199254740991
                        minimum: -9007199254740991
                        type: integer
                      - type: "null"
                    description: Null until it is known.
                required:
                  - total
                  - statuses
                  - graph
                type: object
              key:
                type: string
              started_at:
                anyOf:
                  - format: date-time
                    pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                    type: string
                  - type: "null"
              status:
                description: Its step's status, or not_started.
                type: string
              step_key:
                description: As in the run's steps.
                type: string
              type:
                type: string
            required:
              - key
              - type
              - step_key
              - status
              - attempt
              - started_at
              - finished_at
              - error
              - interrupt_ids
            type: object
          type: array
        run_id:
          type: string
        status:
          enum:
            - queued
            - running
            - waiting_input
            - waiting_external
            - success
            - failed
            - cancelled
          type: string
        workflow_version:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Null for an agent or a flow of the app's code.
      required:
        - run_id
        - agent_code
        - workflow_version
        - definition_checksum
        - status
        - entry_node
        - nodes
        - edges
      type: object
    Step:
      description: One row per attempt at a step. The row with the highest attempt has the step's own status.
      properties:
        agent_code:
          description: The run's agent.
          type: string
        attempt:
          description: From 1.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        cache_read_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The part of input_tokens read from the provider's cache.
        cache_write_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The part of input_tokens written to the provider's cache.
        cost_usd:
          description: What the model call cost. Null if unknown, and for other steps.
          type:
            - number
            - "null"
        created_at:
          description: When the step was scheduled.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        declared_name:
          description: The same, unless a client or a model chose it.
          type:
            - string
            - "null"
        delegation_id:
          description: "Of a step that asked another agent: that delegation."
          type:
            - string
            - "null"
        error_code:
          description: Why it did not succeed.
          type:
            - string
            - "null"
        error_message:
          description: The error in words.
          type:
            - string
            - "null"
        finish_reason:
          description: Why the model stopped writing.
          type:
            - string
            - "null"
        finished_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When it ended.
        idempotency_key:
          description: The key that the tool was given, the same on each attempt.
          type:
            - string
            - "null"
        inherited:
          description: True if a retry or a fork took its outcome from the record, so that nothing ran.
          type: boolean
        input:
          description: A tool's arguments, after any edit by an approver, or what a node was given.
        input_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens sent to the model.
        latency_ms:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: From start to finish. Null if it never ran or was interrupted.
        model:
          description: The model that was called.
          type:
            - string
            - "null"
        name:
          description: The tool's name, or else the node's.
          type: string
        output:
          description: A tool's result, a model's text, an agent's answer or a node's output.
        output_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: Tokens that the model wrote.
        provider:
          description: The provider that was called.
          type:
            - string
            - "null"
        reasoning_tokens:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: The part of output_tokens spent on reasoning.
        required_scopes:
          description: The scopes that the tool asks of its caller. Null if it asks none.
        run_id:
          description: The run.
          type: string
        sequence:
          description: The step's place in its run, from 1.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        started_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When this attempt began. Null if it never ran, as when a person gave the outcome.
        status:
          description: pending, running, waiting, success, failed, cancelled, refused (by a guard or a person), deferred (to a run of its own, for approval), interrupted (its worker stopped), unknown (it may have taken effect) or skipped (no edge led to the node, or its question was passed over).
          type: string
        step_key:
          description: "The step's path: its parent's, a slash and its own key."
          type: string
        step_type:
          description: agent_loop, model (one turn) or tool. In a flow also the node's type (llm, noop, planner, interrupt, sleep, map, loop, flow, agent, agent_tool or agent_group), iteration (an item of a map, or a round of a loop), delegation (a member of a group) or question (what another agent asked).
          type: string
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        tool_call_id:
          description: The model's id for the call. Null for a node.
          type:
            - string
            - "null"
        trace_id:
          description: The run's trace.
          type: string
        tries:
          anyOf:
            - maximum: 9007199254740991
              minimum: -9007199254740991
              type: integer
            - type: "null"
          description: How often the tool's own retry ran it within this attempt, if more than once.
        user_id:
          description: The owner.
          type: string
      required:
        - run_id
        - step_key
        - attempt
        - sequence
        - trace_id
        - agent_code
        - user_id
        - tenant
        - step_type
        - name
        - declared_name
        - status
        - error_code
        - provider
        - model
        - finish_reason
        - input_tokens
        - output_tokens
        - reasoning_tokens
        - cache_read_tokens
        - cache_write_tokens
        - cost_usd
        - inherited
        - latency_ms
        - tool_call_id
        - delegation_id
        - idempotency_key
        - tries
        - created_at
        - started_at
        - finished_at
        - required_scopes
        - error_message
        - input
        - output
      type: object
    Thread:
      description: One row per conversation.
      properties:
        agent_code:
          description: The agent of its first run.
          type: string
        created_at:
          description: When it was opened.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        erased_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
          description: When its text was erased.
        message_count:
          description: Its messages, on all branches.
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
        status:
          description: active or erased.
          type: string
        tenant:
          description: The owner's tenant.
          type:
            - string
            - "null"
        thread_id:
          description: The thread.
          type: string
        thread_ref:
          description: A hash of its id, which stands for it in the analytics views.
          type: string
        updated_at:
          description: When a turn last began or ended.
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
          type: string
        user_id:
          description: The owner.
          type: string
      required:
        - thread_id
        - thread_ref
        - agent_code
        - user_id
        - tenant
        - status
        - message_count
        - created_at
        - updated_at
        - erased_at
      type: object
    Timeline:
      properties:
        run:
          $ref: "#/components/schemas/RunDetail"
        steps:
          items:
            properties:
              attempts:
                description: How often it has started.
                maximum: 9007199254740991
                minimum: -9007199254740991
                type: integer
              child_run_id:
                description: "The run that does its work: a local agent's, or a deferred call's."
                type: string
              cost_usd:
                description: Of a model step, over all its attempts. Null if that of any is unknown.
                type:
                  - number
                  - "null"
              created_at:
                format: date-time
                pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                type: string
              finished_at:
                format: date-time
                pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                type: string
              inherited:
                description: True if a retry or a fork took its outcome from the record.
                type: boolean
              input_tokens:
                anyOf:
                  - maximum: 9007199254740991
                    minimum: -9007199254740991
                    type: integer
                  - type: "null"
                description: Of a model step, over all its attempts. Null if that of any is unknown.
              name:
                type: string
              output_tokens:
                anyOf:
                  - maximum: 9007199254740991
                    minimum: -9007199254740991
                    type: integer
                  - type: "null"
                description: Of a model step, over all its attempts. Null if that of any is unknown.
              started_at:
                description: Of its first attempt.
                format: date-time
                pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                type: string
              status:
                type: string
              step_key:
                type: string
              step_type:
                type: string
            required:
              - step_key
              - step_type
              - name
              - status
              - attempts
              - created_at
            type: object
          type: array
      required:
        - run
        - steps
      type: object
    Trace:
      properties:
        delegation_groups:
          items:
            $ref: "#/components/schemas/DelegationGroup"
          type: array
        delegations:
          items:
            $ref: "#/components/schemas/Delegation"
          type: array
        evaluations:
          items:
            $ref: "#/components/schemas/Evaluation"
          type: array
        loops:
          items:
            $ref: "#/components/schemas/Loop"
          type: array
        messages:
          items:
            $ref: "#/components/schemas/Message"
          type: array
        root_run:
          $ref: "#/components/schemas/Run"
        runs:
          items:
            $ref: "#/components/schemas/Run"
          type: array
        steps:
          items:
            $ref: "#/components/schemas/Step"
          type: array
      required:
        - root_run
        - runs
        - steps
        - loops
        - delegations
        - delegation_groups
        - messages
        - evaluations
      type: object
    Workflow:
      properties:
        activated_by:
          type:
            - string
            - "null"
        agent_code:
          type: string
        capabilities:
          items:
            properties:
              capability_code:
                type: string
              status:
                enum:
                  - active
                  - inactive
                type: string
              version:
                type: string
            required:
              - capability_code
              - version
              - status
            type: object
          type: array
        checksum:
          type: string
        created_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
        created_by:
          type:
            - string
            - "null"
        definition:
          additionalProperties: {}
          description: As it was saved. Of an agent written in code, only its outline.
          properties: {}
          type: object
        id:
          type: string
        is_active:
          type: boolean
        updated_at:
          anyOf:
            - format: date-time
              pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
              type: string
            - type: "null"
        version:
          maximum: 9007199254740991
          minimum: -9007199254740991
          type: integer
      required:
        - id
        - agent_code
        - version
        - definition
        - checksum
        - is_active
        - created_by
        - activated_by
        - capabilities
        - created_at
        - updated_at
      type: object
  securitySchemes:
    bearer:
      bearerFormat: JWT
      scheme: bearer
      type: http
info:
  title: refold
  version: "1"
openapi: 3.1.0
paths:
  /api/agents:
    get:
      description: Needs the permission `agent:read`.
      operationId: getAgents
      parameters:
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            maxLength: 2048
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Agent"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List the app's agents, and the stored ones that the caller manages.
    post:
      description: Needs the permission `agent:create`.
      operationId: postAgents
      parameters:
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                agent_code:
                  pattern: ^[a-zA-Z0-9][\w-]{0,63}$
                  type: string
                description:
                  anyOf:
                    - maxLength: 4000
                      type: string
                    - type: "null"
                name:
                  maxLength: 128
                  minLength: 1
                  type: string
              required:
                - name
                - agent_code
              type: object
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/AgentDetail"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: Created
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Create an agent. It is inactive, and has no workflow.
  /api/agents/from-card:
    post:
      description: Needs the permission `agent:create`.
      operationId: postAgentsFromCard
      parameters:
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                agent_code:
                  pattern: ^[a-zA-Z0-9][\w-]{0,63}$
                  type: string
                auth_type:
                  enum:
                    - goai_hmac_sha256
                    - bearer
                    - none
                  type: string
                card_url:
                  description: The URL of the agent's card, or the agent's own.
                  type: string
                credential_ref:
                  pattern: ^[\w.:/@-]{1,128}$
                  type: string
                trusted:
                  default: false
                  type: boolean
              required:
                - card_url
              type: object
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/AgentDetail"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: Created
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "422":
          $ref: "#/components/responses/Error422"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "502":
          $ref: "#/components/responses/Error502"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Add an outside agent from its card. It is active at once.
  /api/agents/published:
    get:
      description: Needs the permission `agent:read`.
      operationId: getAgentsPublished
      parameters:
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            maxLength: 2048
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/PublishedAgent"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List the agents that the caller may start.
  /api/agents/{agent_code}:
    get:
      description: Needs the permission `agent:read`.
      operationId: getAgentsAgentCode
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/AgentDetail"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read an agent.
    put:
      description: Needs the permission `agent:update`.
      operationId: putAgentsAgentCode
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                description:
                  anyOf:
                    - maxLength: 4000
                      type: string
                    - type: "null"
                name:
                  maxLength: 128
                  minLength: 1
                  type: string
              required:
                - name
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/AgentDetail"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Change an agent's name and description.
  /api/agents/{agent_code}/activate:
    post:
      description: Needs the permission `agent:activate`.
      operationId: postAgentsAgentCodeActivate
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/AgentDetail"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "422":
          $ref: "#/components/responses/Error422"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Publish an agent, if it passes the gate.
  /api/agents/{agent_code}/agui:
    post:
      description: Needs the permission `run:create`.
      operationId: postAgentsAgentCodeAgui
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - description: Of a stored agent, for a new run. By default the highest active one.
          in: query
          name: workflow_version
          required: false
          schema:
            description: Of a stored agent, for a new run. By default the highest active one.
            pattern: ^\d{1,10}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                context:
                  anyOf:
                    - items:
                        properties:
                          description:
                            type: string
                          value:
                            type: string
                        required:
                          - description
                          - value
                        type: object
                      type: array
                    - type: "null"
                forwardedProps: {}
                messages:
                  anyOf:
                    - items:
                        oneOf:
                          - additionalProperties: {}
                            properties:
                              content:
                                type: string
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              name:
                                type: string
                              role:
                                const: developer
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                type: string
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              name:
                                type: string
                              role:
                                const: system
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                type: string
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              name:
                                type: string
                              role:
                                const: assistant
                                type: string
                              subagentRunId:
                                type: string
                              toolCalls:
                                items:
                                  additionalProperties: {}
                                  properties:
                                    encryptedValue:
                                      type: string
                                    function:
                                      additionalProperties: {}
                                      properties:
                                        arguments:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                        - name
                                        - arguments
                                      type: object
                                    id:
                                      type: string
                                    metadata: {}
                                    type:
                                      const: function
                                      type: string
                                  required:
                                    - id
                                    - type
                                    - function
                                  type: object
                                type: array
                            required:
                              - id
                              - role
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                anyOf:
                                  - type: string
                                  - items:
                                      oneOf:
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            text:
                                              type: string
                                            type:
                                              const: text
                                              type: string
                                          required:
                                            - type
                                            - text
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: image
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: audio
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: video
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: document
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                    type: array
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              name:
                                type: string
                              role:
                                const: user
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                anyOf:
                                  - type: string
                                  - items:
                                      oneOf:
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            text:
                                              type: string
                                            type:
                                              const: text
                                              type: string
                                          required:
                                            - type
                                            - text
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: image
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: audio
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: video
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: document
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                    type: array
                              encryptedValue:
                                type: string
                              error:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              role:
                                const: tool
                                type: string
                              subagentRunId:
                                type: string
                              toolCallId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                              - toolCallId
                            type: object
                          - additionalProperties: {}
                            properties:
                              activityType:
                                type: string
                              content: {}
                              id:
                                type: string
                              metadata: {}
                              role:
                                const: activity
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - activityType
                              - content
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                type: string
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              role:
                                const: reasoning
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                            type: object
                      type: array
                    - type: "null"
                parentRunId:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
                resume:
                  anyOf:
                    - items:
                        properties:
                          interruptId:
                            maxLength: 255
                            minLength: 1
                            type: string
                          payload: {}
                          status:
                            enum:
                              - resolved
                              - cancelled
                            type: string
                        required:
                          - interruptId
                          - status
                        type: object
                      maxItems: 1024
                      type: array
                    - type: "null"
                runId:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
                state: {}
                threadId:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
                tools:
                  anyOf:
                    - items:
                        properties:
                          description:
                            default: ""
                            type: string
                          name:
                            pattern: ^[\w-]{1,64}$
                            type: string
                          parameters:
                            anyOf:
                              - additionalProperties: {}
                                propertyNames:
                                  type: string
                                type: object
                              - type: "null"
                        required:
                          - name
                        type: object
                      maxItems: 128
                      type: array
                    - type: "null"
              type: object
        required: true
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/AguiEvent"
          description: Server-Sent Events. The schema is that of each event's data.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Talk to an agent over AG-UI.
  /api/agents/{agent_code}/capabilities:
    get:
      description: Needs the permission `agent:read`.
      operationId: getAgentsAgentCodeCapabilities
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Capability"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List an agent's capabilities, by code.
    post:
      description: Needs the permission `agent:update`.
      operationId: postAgentsAgentCodeCapabilities
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                capability_code:
                  pattern: ^[a-zA-Z0-9][\w-]{0,63}$
                  type: string
                capability_type:
                  enum:
                    - workflow
                    - remote
                    - tool
                    - custom
                  type: string
                config: {}
                config_json:
                  type: string
                description:
                  anyOf:
                    - maxLength: 4000
                      type: string
                    - type: "null"
                input_schema: {}
                input_schema_json:
                  type: string
                name:
                  maxLength: 128
                  minLength: 1
                  type: string
                output_schema: {}
                output_schema_json:
                  type: string
                status:
                  enum:
                    - active
                    - inactive
                  type: string
                version:
                  anyOf:
                    - maxLength: 64
                      minLength: 1
                      type: string
                    - maximum: 9007199254740991
                      minimum: -9007199254740991
                      type: integer
                  description: "Of the type workflow: the number of an active version of the agent's."
                workflow_id:
                  maxLength: 64
                  type: string
              required:
                - name
                - capability_type
                - version
                - capability_code
              type: object
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Capability"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: Created
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Give an agent a capability.
  /api/agents/{agent_code}/capabilities/{code}:
    put:
      description: Needs the permission `agent:update`.
      operationId: putAgentsAgentCodeCapabilitiesCode
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: code
          required: true
          schema:
            pattern: ^[a-zA-Z0-9][\w-]{0,63}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                capability_type:
                  enum:
                    - workflow
                    - remote
                    - tool
                    - custom
                  type: string
                config: {}
                config_json:
                  type: string
                description:
                  anyOf:
                    - maxLength: 4000
                      type: string
                    - type: "null"
                input_schema: {}
                input_schema_json:
                  type: string
                name:
                  maxLength: 128
                  minLength: 1
                  type: string
                output_schema: {}
                output_schema_json:
                  type: string
                status:
                  enum:
                    - active
                    - inactive
                  type: string
                version:
                  anyOf:
                    - maxLength: 64
                      minLength: 1
                      type: string
                    - maximum: 9007199254740991
                      minimum: -9007199254740991
                      type: integer
                  description: "Of the type workflow: the number of an active version of the agent's."
                workflow_id:
                  maxLength: 64
                  type: string
              required:
                - name
                - capability_type
                - version
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Capability"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "422":
          $ref: "#/components/responses/Error422"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Replace a capability.
  /api/agents/{agent_code}/capabilities/{code}/deactivate:
    post:
      description: Needs the permission `agent:update`.
      operationId: postAgentsAgentCodeCapabilitiesCodeDeactivate
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: code
          required: true
          schema:
            pattern: ^[a-zA-Z0-9][\w-]{0,63}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Capability"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "422":
          $ref: "#/components/responses/Error422"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Route no more work to a capability.
  /api/agents/{agent_code}/deactivate:
    post:
      description: Needs the permission `agent:activate`.
      operationId: postAgentsAgentCodeDeactivate
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/AgentDetail"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Refuse new runs of an agent. Those that have begun go on.
  /api/agents/{agent_code}/endpoints:
    get:
      description: Needs the permission `agent:read`.
      operationId: getAgentsAgentCodeEndpoints
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Endpoint"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List an agent's endpoints, by code.
    post:
      description: Needs the permission `agent:update`.
      operationId: postAgentsAgentCodeEndpoints
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                address:
                  description: The agent's URL, or that of its card.
                  type: string
                auth_type:
                  enum:
                    - goai_hmac_sha256
                    - bearer
                    - none
                  type: string
                config: {}
                config_json:
                  type: string
                credential_ref:
                  pattern: ^[\w.:/@-]{1,128}$
                  type: string
                endpoint_code:
                  pattern: ^[a-zA-Z0-9][\w-]{0,63}$
                  type: string
                protocol:
                  const: a2a
                  type: string
                transport:
                  enum:
                    - http
                    - https
                  type: string
                trusted:
                  default: false
                  type: boolean
              required:
                - address
                - endpoint_code
              type: object
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Endpoint"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: Created
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Give an agent an endpoint. It is inactive until it passes a health check.
  /api/agents/{agent_code}/endpoints/{code}:
    put:
      description: Needs the permission `agent:update`.
      operationId: putAgentsAgentCodeEndpointsCode
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: code
          required: true
          schema:
            pattern: ^[a-zA-Z0-9][\w-]{0,63}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                address:
                  description: The agent's URL, or that of its card.
                  type: string
                auth_type:
                  enum:
                    - goai_hmac_sha256
                    - bearer
                    - none
                  type: string
                config: {}
                config_json:
                  type: string
                credential_ref:
                  pattern: ^[\w.:/@-]{1,128}$
                  type: string
                protocol:
                  const: a2a
                  type: string
                transport:
                  enum:
                    - http
                    - https
                  type: string
                trusted:
                  default: false
                  type: boolean
              required:
                - address
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Endpoint"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "422":
          $ref: "#/components/responses/Error422"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Replace an endpoint. It is inactive until it passes a health check.
  /api/agents/{agent_code}/endpoints/{code}/deactivate:
    post:
      description: Needs the permission `agent:update`.
      operationId: postAgentsAgentCodeEndpointsCodeDeactivate
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: code
          required: true
          schema:
            pattern: ^[a-zA-Z0-9][\w-]{0,63}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Endpoint"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "422":
          $ref: "#/components/responses/Error422"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Route no more work to an endpoint.
  /api/agents/{agent_code}/endpoints/{code}/health-check:
    post:
      description: Needs the permission `agent:update`.
      operationId: postAgentsAgentCodeEndpointsCodeHealthCheck
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: code
          required: true
          schema:
            pattern: ^[a-zA-Z0-9][\w-]{0,63}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Endpoint"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "422":
          $ref: "#/components/responses/Error422"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "502":
          $ref: "#/components/responses/Error502"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read an endpoint's card, which makes it active or unhealthy.
  /api/agents/{agent_code}/workflows:
    get:
      description: Needs the permission `agent:read`.
      operationId: getAgentsAgentCodeWorkflows
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Workflow"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List an agent's workflow versions, highest first.
    post:
      description: Needs the permission `agent:update`.
      operationId: postAgentsAgentCodeWorkflows
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                definition:
                  description: "The graph: entry_node, nodes and edges."
                version:
                  maximum: 2147483647
                  minimum: 1
                  type: integer
              required:
                - definition
                - version
              type: object
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Workflow"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: Created
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Save a new workflow version. It is inactive.
  /api/agents/{agent_code}/workflows/{version}:
    get:
      description: Needs the permission `agent:read`.
      operationId: getAgentsAgentCodeWorkflowsVersion
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: version
          required: true
          schema:
            pattern: ^\d{1,10}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Workflow"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read a workflow version.
    put:
      description: Needs the permission `agent:update`.
      operationId: putAgentsAgentCodeWorkflowsVersion
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: version
          required: true
          schema:
            pattern: ^\d{1,10}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                definition:
                  description: "The graph: entry_node, nodes and edges."
              required:
                - definition
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Workflow"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Replace the definition of an inactive version.
  /api/agents/{agent_code}/workflows/{version}/activate:
    post:
      description: Needs the permission `agent:activate`.
      operationId: postAgentsAgentCodeWorkflowsVersionActivate
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: version
          required: true
          schema:
            pattern: ^\d{1,10}$
            type: string
        - description: Activates the version only if this is still its checksum.
          in: query
          name: checksum
          required: false
          schema:
            description: Activates the version only if this is still its checksum.
            maxLength: 64
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Workflow"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Activate a version, which cannot then be changed.
  /api/agents/{agent_code}/workflows/{version}/deactivate:
    post:
      description: Needs the permission `agent:activate`.
      operationId: postAgentsAgentCodeWorkflowsVersionDeactivate
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: version
          required: true
          schema:
            pattern: ^\d{1,10}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Workflow"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Refuse new runs of a version. Those that have begun go on.
  /api/approvals:
    get:
      description: Needs the permission `run:read`.
      operationId: getApprovals
      parameters:
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            maxLength: 2048
            type: string
        - in: query
          name: run_id
          required: false
          schema:
            maxLength: 64
            minLength: 1
            pattern: ^[^\p{Cc}\p{Cs}]*$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Interrupt"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List the open approvals and questions.
  /api/chat:
    post:
      description: Needs the permission `chat:use`.
      operationId: postChat
      parameters:
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                messages:
                  items:
                    properties:
                      content:
                        type: string
                      role:
                        enum:
                          - system
                          - user
                          - assistant
                          - tool
                        type: string
                    required:
                      - role
                      - content
                    type: object
                  type: array
                model:
                  maxLength: 128
                  type: string
                provider:
                  maxLength: 64
                  type: string
              required:
                - messages
              type: object
        required: true
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                anyOf:
                  - description: "event: chunk"
                    properties:
                      code:
                        const: OK
                        type: string
                      data:
                        properties:
                          content:
                            type: string
                        required:
                          - content
                        type: object
                      message:
                        const: success
                        type: string
                      trace_id:
                        description: The same as the X-Trace-ID header.
                        type: string
                    required:
                      - code
                      - message
                      - data
                      - trace_id
                    type: object
                  - description: "event: done"
                    properties:
                      code:
                        const: OK
                        type: string
                      data:
                        properties:
                          done:
                            const: true
                            type: boolean
                        required:
                          - done
                        type: object
                      message:
                        const: success
                        type: string
                      trace_id:
                        description: The same as the X-Trace-ID header.
                        type: string
                    required:
                      - code
                      - message
                      - data
                      - trace_id
                    type: object
                  - $ref: "#/components/schemas/Error"
                description: Any number of `chunk` events, and then one `done` or `error`.
          description: Server-Sent Events. The schema is that of each event's data.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Stream a model's answer to a conversation, with no agent, tools or thread.
  /api/copilotkit/agent/{agent_code}/connect:
    post:
      description: Needs the permission `run:read`.
      operationId: postCopilotkitAgentAgentCodeConnect
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                threadId:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
              required:
                - threadId
              type: object
        required: true
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/AguiEvent"
          description: Server-Sent Events. The schema is that of each event's data.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: "Restore a CopilotKit page: a thread's history, and then all that is under way on it."
  /api/copilotkit/agent/{agent_code}/run:
    post:
      description: Needs the permission `run:create`.
      operationId: postCopilotkitAgentAgentCodeRun
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - description: Of a stored agent, for a new run. By default the highest active one.
          in: query
          name: workflow_version
          required: false
          schema:
            description: Of a stored agent, for a new run. By default the highest active one.
            pattern: ^\d{1,10}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                context:
                  anyOf:
                    - items:
                        properties:
                          description:
                            type: string
                          value:
                            type: string
                        required:
                          - description
                          - value
                        type: object
                      type: array
                    - type: "null"
                forwardedProps: {}
                messages:
                  anyOf:
                    - items:
                        oneOf:
                          - additionalProperties: {}
                            properties:
                              content:
                                type: string
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              name:
                                type: string
                              role:
                                const: developer
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                type: string
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              name:
                                type: string
                              role:
                                const: system
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                type: string
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              name:
                                type: string
                              role:
                                const: assistant
                                type: string
                              subagentRunId:
                                type: string
                              toolCalls:
                                items:
                                  additionalProperties: {}
                                  properties:
                                    encryptedValue:
                                      type: string
                                    function:
                                      additionalProperties: {}
                                      properties:
                                        arguments:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                        - name
                                        - arguments
                                      type: object
                                    id:
                                      type: string
                                    metadata: {}
                                    type:
                                      const: function
                                      type: string
                                  required:
                                    - id
                                    - type
                                    - function
                                  type: object
                                type: array
                            required:
                              - id
                              - role
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                anyOf:
                                  - type: string
                                  - items:
                                      oneOf:
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            text:
                                              type: string
                                            type:
                                              const: text
                                              type: string
                                          required:
                                            - type
                                            - text
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: image
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: audio
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: video
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: document
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                    type: array
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              name:
                                type: string
                              role:
                                const: user
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                anyOf:
                                  - type: string
                                  - items:
                                      oneOf:
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            text:
                                              type: string
                                            type:
                                              const: text
                                              type: string
                                          required:
                                            - type
                                            - text
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: image
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: audio
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: video
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                        - additionalProperties: {}
                                          properties:
                                            id:
                                              type: string
                                            metadata: {}
                                            source:
                                              oneOf:
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: data
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                    - mimeType
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    type:
                                                      const: url
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                                - additionalProperties: {}
                                                  properties:
                                                    mimeType:
                                                      type: string
                                                    provider:
                                                      type: string
                                                    type:
                                                      const: file
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                    - type
                                                    - value
                                                  type: object
                                            type:
                                              const: document
                                              type: string
                                          required:
                                            - type
                                            - source
                                          type: object
                                    type: array
                              encryptedValue:
                                type: string
                              error:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              role:
                                const: tool
                                type: string
                              subagentRunId:
                                type: string
                              toolCallId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                              - toolCallId
                            type: object
                          - additionalProperties: {}
                            properties:
                              activityType:
                                type: string
                              content: {}
                              id:
                                type: string
                              metadata: {}
                              role:
                                const: activity
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - activityType
                              - content
                            type: object
                          - additionalProperties: {}
                            properties:
                              content:
                                type: string
                              encryptedValue:
                                type: string
                              id:
                                type: string
                              metadata: {}
                              role:
                                const: reasoning
                                type: string
                              subagentRunId:
                                type: string
                            required:
                              - id
                              - role
                              - content
                            type: object
                      type: array
                    - type: "null"
                parentRunId:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
                resume:
                  anyOf:
                    - items:
                        properties:
                          interruptId:
                            maxLength: 255
                            minLength: 1
                            type: string
                          payload: {}
                          status:
                            enum:
                              - resolved
                              - cancelled
                            type: string
                        required:
                          - interruptId
                          - status
                        type: object
                      maxItems: 1024
                      type: array
                    - type: "null"
                runId:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
                state: {}
                threadId:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
                tools:
                  anyOf:
                    - items:
                        properties:
                          description:
                            default: ""
                            type: string
                          name:
                            pattern: ^[\w-]{1,64}$
                            type: string
                          parameters:
                            anyOf:
                              - additionalProperties: {}
                                propertyNames:
                                  type: string
                                type: object
                              - type: "null"
                        required:
                          - name
                        type: object
                      maxItems: 128
                      type: array
                    - type: "null"
              type: object
        required: true
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/AguiEvent"
          description: Server-Sent Events. The schema is that of each event's data.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Talk to an agent from CopilotKit.
  /api/copilotkit/agent/{agent_code}/stop/{thread_id}:
    post:
      description: Needs the permission `run:create`.
      operationId: postCopilotkitAgentAgentCodeStopThreadId
      parameters:
        - in: path
          name: agent_code
          required: true
          schema:
            type: string
        - in: path
          name: thread_id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                runId:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  stopped:
                    type: boolean
                required:
                  - stopped
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Cancel the run that a CopilotKit page names, or else the one that has its thread's turn.
  /api/copilotkit/info:
    get:
      description: Needs the permission `agent:read`.
      operationId: getCopilotkitInfo
      parameters:
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  agents:
                    additionalProperties:
                      properties:
                        description:
                          type: string
                        name:
                          type: string
                      required:
                        - name
                        - description
                      type: object
                    propertyNames:
                      type: string
                    type: object
                  mode:
                    const: sse
                    type: string
                  telemetryDisabled:
                    const: true
                    type: boolean
                  version:
                    type: string
                required:
                  - version
                  - mode
                  - agents
                  - telemetryDisabled
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Tell CopilotKit which agents you may start.
  /api/events/{topic}:
    post:
      description: Needs the permission `event:publish`.
      operationId: postEventsTopic
      parameters:
        - in: path
          name: topic
          required: true
          schema:
            pattern: ^(?!\.\.?$)[\w.-]{1,249}$
            type: string
        - description: The event's id. The same payload again gives the first runs, and any other is refused.
          in: header
          name: idempotency-key
          required: false
          schema:
            description: The event's id. The same payload again gives the first runs, and any other is refused.
            maxLength: 255
            minLength: 1
            pattern: ^[^\p{Cc}\p{Cs}]*$
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              description: The payload, which is each run's input.
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/EventReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: "No new run: a repeat, or no flow subscribes."
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "202":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/EventReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: The runs are recorded, and will be carried out.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Publish an event, which starts a run of each flow that subscribes to its topic.
  /api/loops/{id}:
    get:
      description: Needs the permission `loop:read`.
      operationId: getLoopsId
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/LoopDetail"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read a loop.
  /api/loops/{id}/evaluations:
    get:
      description: Needs the permission `loop:read`.
      operationId: getLoopsIdEvaluations
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Evaluation"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List a loop's evaluations. Only a run's own loop has any.
  /api/mcp/servers:
    get:
      description: Needs the permission `mcp:read`.
      operationId: getMcpServers
      parameters:
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/McpServer"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List the MCP servers that the caller manages, oldest first.
    post:
      description: Needs the permission `mcp:create`.
      operationId: postMcpServers
      parameters:
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                auth_type:
                  enum:
                    - none
                    - bearer
                  type: string
                credential_ref:
                  pattern: ^[\w.:/@-]{1,128}$
                  type: string
                description:
                  anyOf:
                    - maxLength: 4000
                      type: string
                    - type: "null"
                endpoint:
                  type: string
                name:
                  maxLength: 128
                  minLength: 1
                  type: string
                server_code:
                  pattern: ^[a-zA-Z0-9][\w-]{0,63}$
                  type: string
                tools:
                  additionalProperties:
                    additionalProperties: false
                    properties:
                      approval:
                        default: false
                        type: boolean
                      idempotent:
                        default: false
                        type: boolean
                      read_only:
                        default: false
                        type: boolean
                      scopes:
                        default: []
                        items:
                          pattern: ^\S{1,255}$
                          type: string
                        maxItems: 256
                        type: array
                    type: object
                  description: The tools that may be used, with their marks. "*" stands for every other. By default, all.
                  propertyNames:
                    maxLength: 255
                    minLength: 1
                    type: string
                  type: object
                transport:
                  const: streamable_http
                  type: string
              required:
                - name
                - endpoint
                - server_code
              type: object
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/McpServer"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: Created
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Register an MCP server. It is inactive until it passes a health check.
  /api/mcp/servers/{code}:
    get:
      description: Needs the permission `mcp:read`.
      operationId: getMcpServersCode
      parameters:
        - in: path
          name: code
          required: true
          schema:
            type: string
        - description: For an admin, where several owners have a server of this code.
          in: query
          name: owner_user_id
          required: false
          schema:
            description: For an admin, where several owners have a server of this code.
            type: string
        - in: query
          name: tenant
          required: false
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/McpServer"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read an MCP server.
    put:
      description: Needs the permission `mcp:update`.
      operationId: putMcpServersCode
      parameters:
        - in: path
          name: code
          required: true
          schema:
            type: string
        - description: For an admin, where several owners have a server of this code.
          in: query
          name: owner_user_id
          required: false
          schema:
            description: For an admin, where several owners have a server of this code.
            type: string
        - in: query
          name: tenant
          required: false
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                auth_type:
                  enum:
                    - none
                    - bearer
                  type: string
                credential_ref:
                  pattern: ^[\w.:/@-]{1,128}$
                  type: string
                description:
                  anyOf:
                    - maxLength: 4000
                      type: string
                    - type: "null"
                endpoint:
                  type: string
                name:
                  maxLength: 128
                  minLength: 1
                  type: string
                server_code:
                  type: string
                tools:
                  additionalProperties:
                    additionalProperties: false
                    properties:
                      approval:
                        default: false
                        type: boolean
                      idempotent:
                        default: false
                        type: boolean
                      read_only:
                        default: false
                        type: boolean
                      scopes:
                        default: []
                        items:
                          pattern: ^\S{1,255}$
                          type: string
                        maxItems: 256
                        type: array
                    type: object
                  description: The tools that may be used, with their marks. "*" stands for every other. By default, all.
                  propertyNames:
                    maxLength: 255
                    minLength: 1
                    type: string
                  type: object
                transport:
                  const: streamable_http
                  type: string
              required:
                - name
                - endpoint
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/McpServer"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Replace an MCP server. A new endpoint or credential makes it inactive.
  /api/mcp/servers/{code}/deactivate:
    post:
      description: Needs the permission `mcp:update`.
      operationId: postMcpServersCodeDeactivate
      parameters:
        - in: path
          name: code
          required: true
          schema:
            type: string
        - description: For an admin, where several owners have a server of this code.
          in: query
          name: owner_user_id
          required: false
          schema:
            description: For an admin, where several owners have a server of this code.
            type: string
        - in: query
          name: tenant
          required: false
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/McpServer"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Send no more calls to an MCP server.
  /api/mcp/servers/{code}/health-check:
    post:
      description: Needs the permission `mcp:update`.
      operationId: postMcpServersCodeHealthCheck
      parameters:
        - in: path
          name: code
          required: true
          schema:
            type: string
        - description: For an admin, where several owners have a server of this code.
          in: query
          name: owner_user_id
          required: false
          schema:
            description: For an admin, where several owners have a server of this code.
            type: string
        - in: query
          name: tenant
          required: false
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/McpServer"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "502":
          $ref: "#/components/responses/Error502"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read a server's tools, which makes it active or unhealthy.
  /api/mcp/servers/{code}/tools:
    get:
      description: Needs the permission `mcp:read`.
      operationId: getMcpServersCodeTools
      parameters:
        - in: path
          name: code
          required: true
          schema:
            type: string
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - description: For an admin, where several owners have a server of this code.
          in: query
          name: owner_user_id
          required: false
          schema:
            description: For an admin, where several owners have a server of this code.
            type: string
        - in: query
          name: tenant
          required: false
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/McpTool"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List the tools that a server's last good health check found.
  /api/protected:
    get:
      operationId: getProtected
      parameters:
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      message:
                        type: string
                      user_id:
                        type: string
                    required:
                      - message
                      - user_id
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Check a token, and learn whose it is.
  /api/runs:
    get:
      description: Needs the permission `run:read`.
      operationId: getRuns
      parameters:
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            maxLength: 2048
            type: string
        - in: query
          name: thread_id
          required: false
          schema:
            maxLength: 64
            minLength: 1
            pattern: ^[^\p{Cc}\p{Cs}]*$
            type: string
        - in: query
          name: agent_code
          required: false
          schema:
            anyOf:
              - pattern: ^[a-zA-Z0-9][\w-]{0,63}$
                type: string
              - enum:
                  - refold:chat
                  - refold:mcp
                type: string
        - in: query
          name: status
          required: false
          schema:
            enum:
              - queued
              - running
              - waiting_input
              - waiting_external
              - success
              - failed
              - cancelled
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Run"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List runs.
    post:
      description: Needs the permission `run:create`.
      operationId: postRuns
      parameters:
        - description: "Makes the request safe to send again: the same request gives the first run, and any other is refused."
          in: header
          name: idempotency-key
          required: false
          schema:
            description: "Makes the request safe to send again: the same request gives the first run, and any other is refused."
            maxLength: 128
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                agent_code:
                  minLength: 1
                  type: string
                input: {}
                model:
                  maxLength: 128
                  type: string
                provider:
                  maxLength: 64
                  type: string
                run_id:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
                thread_id:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
                trigger_type:
                  enum:
                    - api
                    - manual
                    - replay
                    - schedule
                    - webhook
                  type: string
                workflow_version:
                  maximum: 2147483647
                  minimum: 0
                  type: integer
              required:
                - agent_code
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: "A repeat: this is the first run."
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "202":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: The run is recorded, and will be carried out.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Start a run.
  /api/runs/{id}:
    get:
      description: Needs the permission `run:read`.
      operationId: getRunsId
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - description: Read the run as it stood after its event of this version.
          in: query
          name: version
          required: false
          schema:
            description: Read the run as it stood after its event of this version.
            pattern: ^[1-9]\d{0,14}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunDetail"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read a run, with its open interrupts.
  /api/runs/{id}/cancel:
    post:
      description: Needs the permission `run:create`.
      operationId: postRunsIdCancel
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunDetail"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Cancel a run.
  /api/runs/{id}/events:
    get:
      description: Needs the permission `run:read`.
      operationId: getRunsIdEvents
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Event"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List a run's stored events.
  /api/runs/{id}/feedback:
    post:
      description: Needs the permission `run:create`.
      operationId: postRunsIdFeedback
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                comment:
                  anyOf:
                    - maxLength: 4000
                      type: string
                    - type: "null"
                rating:
                  enum:
                    - up
                    - down
                  type: string
              required:
                - rating
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Evaluation"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Give a run that has ended a thumb up or down. It replaces the caller's earlier one.
  /api/runs/{id}/fork:
    post:
      description: Needs the permission `run:replay`.
      operationId: postRunsIdFork
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                allow_tools:
                  description: Tools and agents that may have their effect.
                  items:
                    maxLength: 512
                    minLength: 1
                    type: string
                  maxItems: 256
                  type: array
                code:
                  enum:
                    - pinned
                    - current
                  type: string
                instructions:
                  type: string
                model:
                  description: provider/name
                  maxLength: 192
                  minLength: 1
                  type: string
                result:
                  description: Takes the place of that step's output.
                step:
                  description: The first step that is not taken from the record. Without it, none is.
                  maxLength: 4096
                  type: string
              type: object
        required: false
      responses:
        "202":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: The new run is recorded, and will be carried out.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Try a run again from one of its steps, with a change and no side effect. For admins.
  /api/runs/{id}/loops:
    get:
      description: Needs the permission `loop:read`.
      operationId: getRunsIdLoops
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Loop"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: "List a run's loops: its own, and one for each attempt at a step."
  /api/runs/{id}/replay:
    post:
      description: Needs the permission `run:replay`.
      operationId: postRunsIdReplay
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - description: "Makes the request safe to send again: the same request gives the first run, and any other is refused."
          in: header
          name: idempotency-key
          required: false
          schema:
            description: "Makes the request safe to send again: the same request gives the first run, and any other is refused."
            maxLength: 128
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: "A repeat: this is the first run."
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "202":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: The new run is recorded, and will be carried out.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Run a run's input again, for real.
  /api/runs/{id}/request:
    get:
      description: Needs the permission `run:read`.
      operationId: getRunsIdRequest
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - description: By default, the run's last model step.
          in: query
          name: step_key
          required: false
          schema:
            description: By default, the run's last model step.
            type: string
        - description: By default, the last.
          in: query
          name: attempt
          required: false
          schema:
            description: By default, the last.
            pattern: ^[1-9]\d{0,14}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/ModelRequest"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read what a model step asked, rebuilt from the log and checked against its digest.
  /api/runs/{id}/resume:
    post:
      description: Needs the permission `run:create`.
      operationId: postRunsIdResume
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                resume:
                  items:
                    properties:
                      interruptId:
                        maxLength: 255
                        minLength: 1
                        type: string
                      payload: {}
                      status:
                        enum:
                          - resolved
                          - cancelled
                        type: string
                    required:
                      - interruptId
                      - status
                    type: object
                  type: array
              required:
                - resume
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    anyOf:
                      - $ref: "#/components/schemas/RunDetail"
                      - $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Answer a run's interrupts.
  /api/runs/{id}/retry:
    post:
      description: Needs the permission `run:replay`.
      operationId: postRunsIdRetry
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                allow_agents:
                  items:
                    maxLength: 512
                    minLength: 1
                    type: string
                  maxItems: 256
                  type: array
              type: object
        required: false
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: "A repeat: this is the first run."
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "202":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: The new run is recorded, and will be carried out.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Finish a failed run, or the failed items of its maps, on today's code.
  /api/runs/{id}/steps:
    get:
      description: Needs the permission `run:read`.
      operationId: getRunsIdSteps
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - description: Read the run as it stood after its event of this version.
          in: query
          name: version
          required: false
          schema:
            description: Read the run as it stood after its event of this version.
            pattern: ^[1-9]\d{0,14}$
            type: string
        - description: Only this step.
          in: query
          name: step_key
          required: false
          schema:
            description: Only this step.
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Step"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List a run's steps.
  /api/runs/{id}/stream:
    get:
      description: Needs the permission `run:read`.
      operationId: getRunsIdStream
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/AguiEvent"
          description: Server-Sent Events. The schema is that of each event's data.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Attach to a run as an AG-UI stream.
  /api/runs/{id}/timeline:
    get:
      description: Needs the permission `run:read`.
      operationId: getRunsIdTimeline
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - description: Read the run as it stood after its event of this version.
          in: query
          name: version
          required: false
          schema:
            description: Read the run as it stood after its event of this version.
            pattern: ^[1-9]\d{0,14}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Timeline"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read a run with all its steps at once, without their inputs and outputs.
  /api/runs/{id}/trace:
    get:
      description: Needs the permission `loop:read`.
      operationId: getRunsIdTrace
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/Trace"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read a run and its local descendants, with their steps, loops, delegations, messages and evaluations.
  /api/runs/{id}/workflow:
    get:
      description: Needs the permission `run:read`.
      operationId: getRunsIdWorkflow
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - description: Read the run as it stood after its event of this version.
          in: query
          name: version
          required: false
          schema:
            description: Read the run as it stood after its event of this version.
            pattern: ^[1-9]\d{0,14}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunWorkflow"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read a run's graph, with the state of each node.
  /api/stats:
    get:
      description: Needs the permission `run:read`.
      operationId: getStats
      parameters:
        - in: query
          name: period
          required: false
          schema:
            default: day
            enum:
              - minute
              - hour
              - day
            type: string
        - in: query
          name: count
          required: false
          schema:
            pattern: ^[1-9]\d{0,14}$
            type: string
        - description: How far east of UTC the clock is by which days and hours begin.
          in: query
          name: utc_offset_minutes
          required: false
          schema:
            default: 0
            description: How far east of UTC the clock is by which days and hours begin.
            exclusiveMaximum: 1440
            exclusiveMinimum: -1440
            type: integer
        - in: query
          name: agent_code
          required: false
          schema:
            pattern: ^[a-zA-Z0-9][\w-]{0,63}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Period"
                    type: array
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Count and measure the runs of the latest minutes, hours or days.
  /api/status:
    get:
      description: Needs the permission `agent:manage`.
      operationId: getStatus
      parameters:
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      projector:
                        properties:
                          behind_ms:
                            description: How far the tables are behind the log.
                            type: number
                          caught_up:
                            description: Whether the tables hold all that the log holds.
                            type: boolean
                          stopped:
                            description: Whether the projector has given up. The server's log says why.
                            type: boolean
                        required:
                          - caught_up
                          - behind_ms
                          - stopped
                        type: object
                    required:
                      - projector
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: See how far the SQL tables are behind the log.
  /api/threads:
    get:
      description: Needs the permission `run:read`.
      operationId: getThreads
      parameters:
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            maxLength: 2048
            type: string
        - in: query
          name: agent_code
          required: false
          schema:
            pattern: ^[a-zA-Z0-9][\w-]{0,63}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Thread"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List threads.
  /api/threads/{id}:
    delete:
      description: Needs the permission `run:create`.
      operationId: deleteThreadsId
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      erased:
                        type: boolean
                      thread_id:
                        type: string
                    required:
                      - thread_id
                      - erased
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: The text is gone.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "202":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      erased:
                        type: boolean
                      thread_id:
                        type: string
                    required:
                      - thread_id
                      - erased
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: The erasure is under way. Ask again to see it done.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Erase the text of a thread and of its runs, for good.
  /api/threads/{id}/messages:
    get:
      description: Needs the permission `run:read`.
      operationId: getThreadsIdMessages
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            pattern: ^\d{1,15}$
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      $ref: "#/components/schemas/Message"
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List a thread's messages, of all branches, oldest first.
  /api/threads/{id}/replay:
    post:
      description: Needs the permission `run:replay`.
      operationId: postThreadsIdReplay
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - description: "Makes the request safe to send again: the same request gives the first run, and any other is refused."
          in: header
          name: idempotency-key
          required: false
          schema:
            description: "Makes the request safe to send again: the same request gives the first run, and any other is refused."
            maxLength: 128
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              additionalProperties: false
              properties:
                source_run_id:
                  maxLength: 64
                  minLength: 1
                  pattern: ^[^\p{Cc}\p{Cs}]*$
                  type: string
              type: object
        required: false
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: "A repeat: this is the first run."
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "202":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    $ref: "#/components/schemas/RunReceipt"
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: The new run is recorded, and will be carried out.
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Answer a turn of a thread again, for real.
  /api/users:
    get:
      description: Needs the permission `user:manage`.
      operationId: getUsers
      parameters:
        - in: query
          name: limit
          required: false
          schema:
            default: 100
            maximum: 1000
            minimum: 1
            type: integer
        - in: query
          name: cursor
          required: false
          schema:
            maxLength: 2048
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    items:
                      properties:
                        created_at:
                          format: date-time
                          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                          type: string
                        email:
                          type:
                            - string
                            - "null"
                        id:
                          type: string
                        roles:
                          items:
                            type: string
                          type: array
                        scopes:
                          items:
                            type: string
                          type: array
                        tenant:
                          type:
                            - string
                            - "null"
                        updated_at:
                          format: date-time
                          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                          type: string
                        username:
                          type: string
                      required:
                        - id
                        - username
                        - email
                        - tenant
                        - roles
                        - scopes
                        - created_at
                        - updated_at
                      type: object
                    type: array
                  message:
                    const: success
                    type: string
                  next_cursor:
                    description: Send it as cursor for the next page. Null on the last.
                    type:
                      - string
                      - "null"
                  stale:
                    const: true
                    description: Present if the tables could not catch up with the log.
                    type: boolean
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - next_cursor
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: List users, newest first.
    post:
      description: Needs the permission `user:manage`.
      operationId: postUsers
      parameters:
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                email:
                  format: email
                  maxLength: 254
                  pattern: ^(?:[A-Za-z0-9_'+\-]+\.)*[A-Za-z0-9_'+\-]*[A-Za-z0-9_+-]@(?:[A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$
                  type: string
                password:
                  pattern: ^\P{Cs}{6,72}$
                  type: string
                roles:
                  items:
                    maxLength: 255
                    minLength: 1
                    pattern: ^[^\p{Cc}\p{Cs}]*$
                    type: string
                  maxItems: 256
                  type: array
                scopes:
                  items:
                    allOf:
                      - pattern: ^[^\p{Cc}\p{Cs}]*$
                      - pattern: ^\S*$
                    maxLength: 255
                    minLength: 1
                    type: string
                  maxItems: 256
                  type: array
                tenant:
                  anyOf:
                    - maxLength: 255
                      minLength: 1
                      pattern: ^[^\p{Cc}\p{Cs}]*$
                      type: string
                    - type: "null"
                  description: By default the admin's own. It never changes.
                username:
                  pattern: ^[\w-]{3,32}$
                  type: string
              required:
                - username
                - email
                - password
              type: object
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      created_at:
                        format: date-time
                        pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                        type: string
                      email:
                        type:
                          - string
                          - "null"
                      id:
                        type: string
                      roles:
                        items:
                          type: string
                        type: array
                      scopes:
                        items:
                          type: string
                        type: array
                      tenant:
                        type:
                          - string
                          - "null"
                      updated_at:
                        format: date-time
                        pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                        type: string
                      username:
                        type: string
                    required:
                      - id
                      - username
                      - email
                      - tenant
                      - roles
                      - scopes
                      - created_at
                      - updated_at
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: Created
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Add a user.
  /api/users/{id}:
    delete:
      description: Needs the permission `user:manage`.
      operationId: deleteUsersId
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      id:
                        type: string
                    required:
                      - id
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Delete a user, and erase their name, email and password. Their threads and runs stay.
    get:
      description: Needs the permission `user:read_self`.
      operationId: getUsersId
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      created_at:
                        format: date-time
                        pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                        type: string
                      email:
                        type:
                          - string
                          - "null"
                      id:
                        type: string
                      roles:
                        items:
                          type: string
                        type: array
                      scopes:
                        items:
                          type: string
                        type: array
                      tenant:
                        type:
                          - string
                          - "null"
                      updated_at:
                        format: date-time
                        pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                        type: string
                      username:
                        type: string
                    required:
                      - id
                      - username
                      - email
                      - tenant
                      - roles
                      - scopes
                      - created_at
                      - updated_at
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Read a user. Anyone but oneself needs user:manage.
    put:
      description: Needs the permission `user:update_self`.
      operationId: putUsersId
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                email:
                  anyOf:
                    - format: email
                      maxLength: 254
                      pattern: ^(?:[A-Za-z0-9_'+\-]+\.)*[A-Za-z0-9_'+\-]*[A-Za-z0-9_+-]@(?:[A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$
                      type: string
                    - type: "null"
                password:
                  pattern: ^\P{Cs}{6,72}$
                  type: string
                roles:
                  items:
                    maxLength: 255
                    minLength: 1
                    pattern: ^[^\p{Cc}\p{Cs}]*$
                    type: string
                  maxItems: 256
                  type: array
                scopes:
                  items:
                    allOf:
                      - pattern: ^[^\p{Cc}\p{Cs}]*$
                      - pattern: ^\S*$
                    maxLength: 255
                    minLength: 1
                    type: string
                  maxItems: 256
                  type: array
                tenant:
                  anyOf:
                    - maxLength: 255
                      minLength: 1
                      pattern: ^[^\p{Cc}\p{Cs}]*$
                      type: string
                    - type: "null"
                  description: By default the admin's own. It never changes.
                username:
                  pattern: ^[\w-]{3,32}$
                  type: string
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      created_at:
                        format: date-time
                        pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                        type: string
                      email:
                        type:
                          - string
                          - "null"
                      id:
                        type: string
                      roles:
                        items:
                          type: string
                        type: array
                      scopes:
                        items:
                          type: string
                        type: array
                      tenant:
                        type:
                          - string
                          - "null"
                      updated_at:
                        format: date-time
                        pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
                        type: string
                      username:
                        type: string
                    required:
                      - id
                      - username
                      - email
                      - tenant
                      - roles
                      - scopes
                      - created_at
                      - updated_at
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "404":
          $ref: "#/components/responses/Error404"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security:
        - bearer: []
      summary: Change the fields that are sent. Roles, scopes and anyone but oneself need user:manage.
  /auth/login:
    post:
      operationId: postAuthLogin
      parameters:
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                password:
                  maxLength: 1024
                  minLength: 1
                  type: string
                username:
                  maxLength: 1024
                  minLength: 1
                  type: string
              required:
                - username
                - password
              type: object
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      token:
                        type: string
                    required:
                      - token
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security: []
      summary: Get a token that lasts a day.
  /auth/register:
    post:
      operationId: postAuthRegister
      parameters:
        - $ref: "#/components/parameters/TraceId"
      requestBody:
        content:
          application/json:
            schema:
              properties:
                email:
                  format: email
                  maxLength: 254
                  pattern: ^(?:[A-Za-z0-9_'+\-]+\.)*[A-Za-z0-9_'+\-]*[A-Za-z0-9_+-]@(?:[A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$
                  type: string
                password:
                  pattern: ^\P{Cs}{6,72}$
                  type: string
                username:
                  pattern: ^[\w-]{3,32}$
                  type: string
              required:
                - username
                - email
                - password
              type: object
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      user_id:
                        type: string
                      username:
                        type: string
                    required:
                      - user_id
                      - username
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: Created
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "401":
          $ref: "#/components/responses/Error401"
        "403":
          $ref: "#/components/responses/Error403"
        "409":
          $ref: "#/components/responses/Error409"
        "413":
          $ref: "#/components/responses/Error413"
        "429":
          $ref: "#/components/responses/Error429"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security: []
      summary: Register as a member, if AUTH_REGISTRATION is open.
  /healthz:
    get:
      operationId: getHealthz
      parameters:
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      status:
                        const: ok
                        type: string
                    required:
                      - status
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "403":
          $ref: "#/components/responses/Error403"
        "500":
          $ref: "#/components/responses/Error500"
        default:
          $ref: "#/components/responses/Error"
      security: []
      summary: Check that the process lives.
  /metrics:
    get:
      operationId: getMetrics
      parameters:
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            text/plain:
              schema:
                type: string
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "403":
          $ref: "#/components/responses/Error403"
        "500":
          $ref: "#/components/responses/Error500"
        default:
          $ref: "#/components/responses/Error"
      security: []
      summary: Read this node's metrics, as Prometheus text.
  /openapi.json:
    get:
      operationId: getOpenapiJson
      parameters:
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                additionalProperties: {}
                properties:
                  openapi:
                    type: string
                required:
                  - openapi
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "403":
          $ref: "#/components/responses/Error403"
        "500":
          $ref: "#/components/responses/Error500"
        default:
          $ref: "#/components/responses/Error"
      security: []
      summary: Read this description of the API.
  /ping:
    get:
      operationId: getPing
      parameters:
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      message:
                        type: string
                    required:
                      - message
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "403":
          $ref: "#/components/responses/Error403"
        "500":
          $ref: "#/components/responses/Error500"
        default:
          $ref: "#/components/responses/Error"
      security: []
      summary: Check that the server answers.
  /readyz:
    get:
      operationId: getReadyz
      parameters:
        - $ref: "#/components/parameters/TraceId"
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  code:
                    const: OK
                    type: string
                  data:
                    properties:
                      status:
                        const: ok
                        type: string
                    required:
                      - status
                    type: object
                  message:
                    const: success
                    type: string
                  trace_id:
                    description: The same as the X-Trace-ID header.
                    type: string
                required:
                  - code
                  - message
                  - data
                  - trace_id
                type: object
          description: OK
          headers:
            X-Trace-ID:
              description: The request's trace id.
              schema:
                type: string
        "400":
          $ref: "#/components/responses/Error400"
        "403":
          $ref: "#/components/responses/Error403"
        "500":
          $ref: "#/components/responses/Error500"
        "503":
          $ref: "#/components/responses/Error503"
        default:
          $ref: "#/components/responses/Error"
      security: []
      summary: "Check that this node can take work: it is not stopping, and its event store answers."
servers:
  - url: /
