import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { signToken } from '../../gateways/identity/sign-token.ts';

const ANSWER_MS = 10_000;
const PAUSE_MS = 500;

/** Clients that send each request to any node, and again until it is answered. */
export class Clients {
  repeats = 0;
  #lastTurns = new Map();

  constructor({ nodes, kafka, place }, dice, signal) {
    Object.assign(this, { nodes, dice, signal, secret: place.env.JWT_SECRET });
    const client = new kafkajs.Kafka({
      brokers: [kafka.address],
      logLevel: kafkajs.logLevel.NOTHING,
      retry: { retries: 0 },
    });
    this.producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  }

  /** Resolves once the client has nothing more to send for the job. */
  async perform(job) {
    if (job.kind === 'Kafka event') return this.#publish(job);
    if (job.threadId) {
      const turn = Promise.resolve(this.#lastTurns.get(job.threadId)).then(() => this.#converse(job));
      this.#lastTurns.set(job.threadId, turn);
      return turn;
    }
    const body = { run_id: job.id, agent_code: job.agent, input: job.kind === 'flow' ? { job: job.id } : job.id };
    const start = async () => {
      await this.request(job.user, '/api/runs', body);
      job.isAcknowledged = true;
    };
    await Promise.all(Array.from({ length: job.copies }, start));
    if (job.answer === 'yes' || job.answer === 'no') await this.#approve(job);
  }

  /** Gives the answer's `data`. A refusal that no repeat would change is thrown, with its `status`. */
  async request(user, path, body = undefined) {
    return (await this.#send(user, path, body, (response) => response.json())).data;
  }

  async #approve({ id, user, answer }) {
    const find = async () => (await this.request(user, `/api/runs/${id}`)).interrupts[0];
    const { interrupt_id } = await this.#until(find);
    const resume = [{ interrupt_id, status: 'resolved', payload: { approved: answer === 'yes' } }];
    await this.request(user, `/api/runs/${id}/resume`, { resume });
  }

  /** Attaches again after a broken stream, and while the run waits for the operator. */
  #converse(job) {
    const { id, user, threadId, agent } = job;
    const body = { threadId, runId: id, messages: [{ id: `${id}-ask`, role: 'user', content: id }] };
    const hasEnded = async (response) => {
      let text = '';
      for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
        text += chunk;
        job.isAcknowledged ||= text.includes('"RUN_STARTED"');
      }
      const { type, code, outcome } = JSON.parse([...text.matchAll(/^data: (.*)$/gm)].at(-1)[1]);
      if (type === 'RUN_ERROR') return !['SERVICE_UNAVAILABLE', 'INTERNAL_ERROR'].includes(code);
      return type === 'RUN_FINISHED' && outcome?.type !== 'interrupt';
    };
    return this.#until(() => this.#send(user, `/api/agents/${agent}/agui`, body, hasEnded));
  }

  async #publish(job) {
    const message = { value: JSON.stringify({ job: job.id }), headers: { 'idempotency-key': job.id } };
    const send = async () => {
      await this.producer.connect();
      return this.producer.send({ topic: 'tickets', messages: Array(job.copies).fill(message) });
    };
    await this.#until(() => send().catch(() => void this.repeats++));
    job.isAcknowledged = true;
  }

  async #send(user, path, body, read) {
    const roles = user === 'operator' ? ['admin'] : [];
    const token = await signToken({ secret: this.secret }, { id: user, roles, scopes: [] });
    const attempt = async () => {
      const timeout = new AbortController();
      const timer = setTimeout(() => timeout.abort(), ANSWER_MS);
      try {
        const response = await fetch(this.dice.pick(this.nodes.filter(({ url }) => url)).url + path, {
          method: body ? 'POST' : 'GET',
          headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
          body: JSON.stringify(body),
          signal: timeout.signal,
        });
        if (response.ok) return { value: await read(response) };
        const refusal = { status: response.status, text: await response.text() };
        if (![429, 503].includes(response.status)) return refusal;
      } catch {
        // The node is gone or frozen.
      } finally {
        clearTimeout(timer);
      }
      this.repeats++;
    };
    const { value, status, text } = await this.#until(attempt);
    if (status) throw Object.assign(new Error(`${path} was answered with ${status}: ${text}`), { status });
    return value;
  }

  async #until(attempt) {
    for (;;) {
      const result = await attempt();
      if (result) return result;
      await sleep(PAUSE_MS, undefined, { signal: this.signal });
    }
  }
}
