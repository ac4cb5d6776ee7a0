// Where the servers that speak OpenAI's Chat Completions differ from the package that speaks it for refold.
type RequestBody = Record<string, unknown>;
type Send = (init?: RequestInit) => Promise<Response>;

/** Servers such as Ollama enforce JSON mode on every token, which leaves the model no way to call a tool. */
const withoutJsonModeBesideTools = (body: RequestBody): RequestBody =>
  body.tools ? { ...body, response_format: undefined } : body;

/** DeepSeek refuses a reply that lacks the field, as one from another model or from a client does. */
const withReasoningInEachReply = (body: RequestBody): RequestBody => ({
  ...body,
  messages: (body.messages as RequestBody[]).map((message) =>
    message.role === 'assistant' ? { reasoning_content: '', ...message } : message,
  ),
});

export function bodyFor(provider: string, body: RequestBody): RequestBody {
  if (provider === 'openai') return body;
  return withoutJsonModeBesideTools(provider === 'deepseek' ? withReasoningInEachReply(body) : body);
}

/** From GPT-5.5 on, this API takes tools only with reasoning turned off. The model's refusal says so, and is remembered. */
export function yieldingReasoningToTools(send: Send): Send {
  let mustYield = false;
  const withoutReasoning: Send = (init) => {
    const body: RequestBody = JSON.parse(String(init?.body));
    return send(body.tools ? { ...init, body: JSON.stringify({ ...body, reasoning_effort: 'none' }) } : init);
  };
  return async (init) => {
    if (mustYield) return withoutReasoning(init);
    const response = await send(init);
    if (response.status !== 400 || !(await response.clone().text()).includes('tools with reasoning_effort'))
      return response;
    mustYield = true;
    return withoutReasoning(init);
  };
}
