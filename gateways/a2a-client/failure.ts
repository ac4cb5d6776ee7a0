import { A2A_ERROR_CODE, A2AError, isJsonRpcError } from '@a2a-js/sdk/errors';
import { OutboundFailure } from '../outbound/failure.ts';

export type FailureKind =
  /** No answer came, so the request may or may not have taken effect. */
  | 'outage'
  /** The peer itself broke down on the request. */
  | 'fault'
  /** A credential, an address or a card needs somebody's attention. */
  | 'setup'
  | 'refused'
  | 'unknown_task'
  | 'garbage'
  | 'too_large';

export class PeerFailure extends Error {
  override readonly name = 'PeerFailure';

  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

export const hasFailedAs = (error: unknown, ...kinds: FailureKind[]): error is PeerFailure =>
  error instanceof PeerFailure && kinds.includes(error.kind);

export const garbage = (why: string): PeerFailure => new PeerFailure('garbage', `Its answer is not valid A2A: ${why}`);

export const timedOut = (): PeerFailure => new PeerFailure('outage', 'It did not answer in time.');

const BUSY = [408, 425, 429, 502, 503, 504];
const NOT_IMPLEMENTED = 501;

function retryAfterMsOf({ headers }: Response): number | undefined {
  const text = headers.get('retry-after') ?? '';
  const delayMs = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.parse(headers.get('date') ?? '');
  return delayMs > 0 ? delayMs : undefined;
}

export function failureOfStatus(response: Response, words: string): PeerFailure {
  const { status } = response;
  const message = `It answered with HTTP ${status}: ${words}`;
  if (BUSY.includes(status)) return new PeerFailure('outage', message, retryAfterMsOf(response));
  if (status >= 500 && status !== NOT_IMPLEMENTED) return new PeerFailure('fault', message);
  return new PeerFailure(status < 400 || status === 401 || status === 403 ? 'setup' : 'refused', message);
}

/** For whatever a call that got no answer threw. */
export function failureOfCall(error: unknown): PeerFailure {
  if (!(error instanceof OutboundFailure)) return new PeerFailure('outage', `The call failed: ${String(error)}`);
  const { reason, message } = error;
  if (reason === 'timeout') return timedOut();
  if (reason === 'too_large') return new PeerFailure('too_large', `${message} The limit is LIMIT_RESPONSE_BYTES.`);
  return new PeerFailure(reason === 'forbidden' || reason === 'redirects' ? 'setup' : 'outage', message);
}

/** For whatever the SDK threw as it read the response. */
export function failureOfAnswer(error: unknown, response: Response): PeerFailure {
  const { name, message } = error as Error;
  if (name === 'TaskNotFoundError') return new PeerFailure('unknown_task', `It does not know the task: ${message}`);
  if (!response.ok) return failureOfStatus(response, message);
  if (!(error instanceof A2AError && isJsonRpcError(error))) return garbage(message);
  return error.envelopeCode === A2A_ERROR_CODE.INTERNAL_ERROR
    ? new PeerFailure('fault', `It failed: ${message}`)
    : new PeerFailure('refused', `It refused the request: ${message}`);
}
