import { AgentCard, type Message, SendMessageRequest, type Task } from '@a2a-js/sdk';
import { JsonRpcTransportFactory, type RequestOptions, RestTransportFactory, type Transport } from '@a2a-js/sdk/client';
import { parseJson } from '../../aggregates/json.ts';
import { EXTENSION } from '../a2a/extension.ts';
import type { Offer } from './card.ts';
import { failureOfAnswer, failureOfCall, PeerFailure } from './failure.ts';
import { hasBytesThatAreNoText } from './file-bytes.ts';

export type Send = (url: string, init: { method: string; headers: object; body?: string }) => Promise<Response>;

/** Enough to find the last word of an agent that makes no artifact, and the answer that it was last given. */
const RECENT_MESSAGES = 4;

/** The operations of A2A, in the binding and the version that the peer offers. Each throws only a `PeerFailure`. */
export class Peer {
  private readonly tenant: string;
  private readonly historyLength: number;

  constructor(
    readonly offer: Offer,
    /** Whether its requests are signed, and its callbacks must be. */
    readonly signs: boolean,
    private readonly send: Send,
  ) {
    this.tenant = offer.tenant ?? '';
    this.historyLength = offer.hasExtension ? 0 : RECENT_MESSAGES;
  }

  sendMessage(message: object, taskPushNotificationConfig?: object): Promise<Task | Message> {
    const { tenant, historyLength } = this;
    const configuration = { returnImmediately: true, historyLength, taskPushNotificationConfig };
    const request = SendMessageRequest.fromJSON({ tenant, message, configuration });
    return this.call((transport, options) => transport.sendMessage(request, options));
  }

  getTask(id: string): Promise<Task> {
    const { tenant, historyLength } = this;
    return this.call((transport, options) => transport.getTask({ tenant, id, historyLength }, options));
  }

  cancelTask(id: string): Promise<Task> {
    const request = { tenant: this.tenant, id, metadata: undefined };
    return this.call((transport, options) => transport.cancelTask(request, options));
  }

  /** The ids of the tasks in a context. A2A 0.3 has no way to ask. */
  async tasksIn(contextId: string): Promise<string[]> {
    if (this.offer.version === '0.3') return [];
    const request = { tenant: this.tenant, contextId, historyLength: 0, status: 0, pageToken: '' };
    const { tasks } = await this.call((transport, options) =>
      transport.listTasks({ ...request, statusTimestampAfter: undefined }, options),
    );
    // A peer may ignore the filter.
    return tasks.filter((task) => task.contextId === contextId).map(({ id }) => id);
  }

  private async call<Value>(use: (transport: Transport, options: RequestOptions) => Promise<Value>): Promise<Value> {
    const { url, binding, version, hasExtension } = this.offer;
    // The SDK's errors do not always tell the status.
    let response: Response | undefined;
    const fetchImpl: typeof fetch = async (target, { method = 'GET', headers = {}, body } = {}) => {
      response = await this.send(String(target), { method, headers, body: body as string | undefined });
      if (!response.ok) return response;
      const text = await response.text();
      if (hasBytesThatAreNoText(parseJson(text))) throw new Error("a file's bytes must be base64.");
      return new Response(text || null, response);
    };
    const Factory = binding === 'JSONRPC' ? JsonRpcTransportFactory : RestTransportFactory;
    const card = AgentCard.fromJSON({
      supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: version }],
    });
    const extensions = version === '1.0' ? 'a2a-extensions' : 'x-a2a-extensions';
    const serviceParameters = { 'a2a-version': version, ...(hasExtension && { [extensions]: EXTENSION }) };
    try {
      const transport = await new Factory({ fetchImpl, legacyCompat: { enabled: true } }).create(url, card);
      const value = await use(transport, { serviceParameters });
      if (!value) throw new Error('it is empty.');
      return value;
    } catch (error) {
      if (error instanceof PeerFailure) throw error;
      throw response ? failureOfAnswer(error, response) : failureOfCall(error);
    }
  }
}
