import { randomUUID } from 'node:crypto';
import { HttpAgent } from '@ag-ui/client';
import { EventSchema } from '@ag-ui/core/schemas';
import { expect } from 'vitest';

const ENDINGS = ['RUN_FINISHED', 'RUN_ERROR'];

/** The events of an SSE body, each checked against the protocol's schema. */
export const eventsIn = (body) =>
  body
    .split('\n\n')
    .slice(0, -1)
    .filter((frame) => frame.startsWith('data: '))
    .map((frame) => {
      const event = JSON.parse(frame.slice('data: '.length));
      expect(EventSchema.parse(event)).toEqual(event);
      return event;
    });

/** One line for each message that a person would see. */
export const linesOf = (messages) =>
  messages
    .filter(({ role, content }) => role !== 'activity' && (role !== 'reasoning' || content))
    .map(({ role, content, text = content, toolCalls = [] }) => {
      const calls = toolCalls.map((call) => `${(call.function ?? call).name}()`);
      return `${role}: ${[text, ...calls].filter(Boolean).join(' ')}`;
    });

export const answer = ({ id }, payload = { approved: true }) => ({ interruptId: id, status: 'resolved', payload });

/** The official client, which also keeps what came over the wire. */
export class Client extends HttpAgent {
  wire = '';

  constructor({ origin, agent, token, ...config }) {
    super({ url: `${origin}/api/agents/${agent}/agui`, headers: { authorization: `Bearer ${token}` }, ...config });
    this.origin = origin;
    this.fetch = async (url, init) => {
      const response = await (this.watched
        ? fetch(`${this.origin}/api/runs/${this.watched}/stream`, { headers: init.headers, signal: init.signal })
        : fetch(url, init));
      const decoder = new TextDecoder();
      const tap = new TransformStream({
        transform: (bytes, controller) => {
          this.wire += decoder.decode(bytes, { stream: true });
          controller.enqueue(bytes);
        },
      });
      return new Response(response.body.pipeThrough(tap), response);
    };
  }

  get lines() {
    return linesOf(this.messages);
  }

  type(content, id = randomUUID()) {
    this.addMessage({ id, role: 'user', content });
    return this;
  }

  /** Starts a request that the test will cut off with `drop`. */
  begin(parameters = {}) {
    this.wire = '';
    this.running = this.runAgent({ abortController: new AbortController(), ...parameters });
    return this;
  }

  async drop() {
    this.abortRun();
    await this.running;
  }

  /** Resolves with the stream, once it is known to be whole. */
  async finish() {
    const { result } = await this.running;
    const events = eventsIn(this.wire);
    const last = events.at(-1);
    expect(events[0].type).toBe('RUN_STARTED');
    expect(events.filter(({ type }) => ENDINGS.includes(type))).toEqual([last]);
    const of = (wanted) => events.filter(({ type }) => type === wanted);
    return { events, last, result, of, runId: events[0].runId, outcome: last.outcome?.type ?? last.code };
  }

  async send(parameters = {}, outcome = 'success') {
    const stream = await this.begin(parameters).finish();
    expect(stream.outcome, stream.last.message).toBe(outcome);
    return stream;
  }

  say(content, parameters = {}, outcome = 'success') {
    return this.type(content).send(parameters, outcome);
  }

  approve(parameters = {}, outcome = 'success') {
    return this.send({ resume: this.pendingInterrupts.map((each) => answer(each)), ...parameters }, outcome);
  }

  /** Reads a run through GET instead. */
  watch(runId) {
    this.watched = runId;
    this.begin();
    return this;
  }

  sees(text) {
    return expect.poll(() => this.lines.join('\n')).toContain(text);
  }

  hears(text) {
    return expect.poll(() => this.wire).toContain(text);
  }
}
