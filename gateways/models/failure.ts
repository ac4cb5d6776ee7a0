import { APICallError, EmptyResponseBodyError } from '@ai-sdk/provider';
import { stringify } from 'safe-stable-stringify';
import type { ModelResult } from './contract.ts';
import type { LanguageModel } from './language-model.ts';
import { withoutSecrets } from './secrets.ts';

type Failure = Extract<ModelResult, { ok: false }>;
type Diagnosis = { what: string; detail?: string; advice: string; retryable: boolean };
type ErrorFields = { name?: unknown; message?: unknown; type?: unknown; code?: unknown; cause?: unknown };

const MAX_MODEL_NAME_LENGTH = 100;
const MAX_DETAIL_LENGTH = 240;
const MAX_RETRY_AFTER_MS = 24 * 60 * 60 * 1000;

const TRY_LATER = 'Try again later.';
const CHECK_REQUEST = 'Check that the model supports this request, and that the conversation fits its context.';
const NETWORK_CODE = /^(ECONN|ETIMEDOUT|EPIPE|ENOTFOUND|EAI_AGAIN|UND_ERR_)/;
const UNREACHABLE_CODE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const GATEWAY_TIMEOUTS = [504, 524];
/** OpenAI's and Anthropic's codes for a 429 that no waiting ends. */
const OUT_OF_FUNDS = /"(credit_balance_exhausted|\w+_(spend|usage)_limit_(exceeded|reached))"/;
const LASTING_ERROR_TYPE = /invalid_|authentication|permission|not_found|too_large|context_length|billing|quota|filter/;

export function abortFailure(model: LanguageModel, reason: unknown): Failure {
  return fieldsOf(reason).name === 'TimeoutError'
    ? failure(model, { what: 'took too long', advice: TRY_LATER, retryable: true })
    : failure(model, { what: 'was stopped', advice: 'Start it again if it is still wanted.', retryable: false });
}

export const cutShortFailure = (model: LanguageModel): Failure =>
  failure(model, { what: 'ended before the answer was complete', advice: TRY_LATER, retryable: true });

/** For an error before the stream began. One that is not from HTTP or the network is a mistake, and would recur. */
export function requestFailure(model: LanguageModel, error: unknown): Failure {
  const failed = APICallError.isInstance(error) ? httpFailure(model, error) : otherFailure(model, error);
  return wasTurnedAway(error) ? { ...failed, isUnbilled: true } : failed;
}

/** A gateway that gave up waiting, or a connection that broke, may have left the model at work. */
function wasTurnedAway(error: unknown): boolean {
  const status = APICallError.isInstance(error) ? error.statusCode : undefined;
  if (status !== undefined) return status >= 400 && !GATEWAY_TIMEOUTS.includes(status);
  return [error, fieldsOf(error).cause].some((each) => UNREACHABLE_CODE.test(codeOf(each)));
}

function otherFailure(model: LanguageModel, error: unknown): Failure {
  const detail = detailOf(error);
  const retryable =
    EmptyResponseBodyError.isInstance(error) || detail === 'fetch failed' || NETWORK_CODE.test(codeOf(error));
  return failure(model, { what: 'failed', detail, advice: retryable ? TRY_LATER : 'Check the model.', retryable });
}

/** For an error in the stream. The request was accepted, so it is worth repeating unless the provider says otherwise. */
export function streamFailure(model: LanguageModel, error: unknown): Failure {
  if (APICallError.isInstance(error) && (error.statusCode ?? 0) >= 300) return httpFailure(model, error);
  const code = codeOf(error);
  const { type } = fieldsOf(error);
  const retryable = /^[45]\d\d$/.test(code)
    ? isRetryableStatus(Number(code))
    : !LASTING_ERROR_TYPE.test(typeof type === 'string' ? `${type} ${code}` : code);
  const advice = retryable ? TRY_LATER : CHECK_REQUEST;
  return failure(model, { what: 'broke off', detail: detailOf(error), advice, retryable });
}

function httpFailure(model: LanguageModel, error: APICallError): Failure {
  const { statusCode: status, isRetryable, message, data, responseBody } = error;
  if (status === undefined || status < 300) {
    const advice = "Check the provider's base URL and the network.";
    const retryable = isRetryable || status !== undefined;
    return failure(model, { what: 'got no answer', detail: message, advice, retryable });
  }
  // Without `data` the package could not parse the body, and its message is only the status text.
  const said = data === undefined && responseBody?.trim() ? responseBody : message;
  if (status === 429 && isOutOfFunds(model, responseBody)) {
    const advice = "Check the account's balance and its spending limit.";
    return failure(model, { what: 'got HTTP 429', detail: said, advice, retryable: false });
  }
  const retryable = isRetryableStatus(status);
  const retryAfterMs = retryable ? retryAfterMsOf(error.responseHeaders ?? {}) : undefined;
  // A 401 is where servers quote the key.
  const detail = status === 401 ? undefined : said;
  return {
    ...failure(model, { what: `got HTTP ${status}`, detail, advice: adviceFor(status), retryable }),
    ...(retryAfterMs !== undefined && { retryAfterMs }),
    ...(status === 429 && { isThrottled: true }),
  };
}

/** Qwen says `insufficient_quota` of its tokens per minute, so only OpenAI is taken at that word. */
const isOutOfFunds = ({ provider }: LanguageModel, body = ''): boolean =>
  OUT_OF_FUNDS.test(body) || (/^openai(\.|$)/.test(provider) && body.includes('"insufficient_quota"'));

const isRetryableStatus = (status: number): boolean => [408, 409, 429].includes(status) || status >= 500;

function adviceFor(status: number): string {
  if (status === 401 || status === 403) return "Check the provider's API key and what it may use.";
  if (status === 402) return "Check the account's balance.";
  if (status === 404 || status === 405) return "Check the model's name and the provider's base URL.";
  if (status === 429) return "Try again later, or raise the account's limit.";
  return isRetryableStatus(status) ? TRY_LATER : CHECK_REQUEST;
}

function retryAfterMsOf(headers: Record<string, string>): number | undefined {
  const numberIn = (text = ''): number => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : Number.NaN);
  const { 'retry-after-ms': milliseconds, 'retry-after': secondsOrDate = '' } = headers;
  // `Date.parse` takes even "-1" for a date, and every HTTP date holds a time of day.
  const untilDate = secondsOrDate.includes(':') ? Date.parse(secondsOrDate) - Date.now() : Number.NaN;
  const delayMs = [numberIn(milliseconds), numberIn(secondsOrDate) * 1000, untilDate].find(Number.isFinite);
  return delayMs === undefined ? undefined : Math.min(Math.max(Math.ceil(delayMs), 0), MAX_RETRY_AFTER_MS);
}

function failure(model: LanguageModel, { what, detail = '', advice, retryable }: Diagnosis): Failure {
  // Secrets go before the text is cut, or the cut could leave half of one.
  const line = (text: string, maxLength: number): string => {
    const safe = withoutSecrets(model, text).trim().replace(/\.$/, '');
    return (safe.length > maxLength ? `${safe.slice(0, maxLength)}…` : safe).toWellFormed();
  };
  const name = line(String(model.modelId), MAX_MODEL_NAME_LENGTH);
  const cause = line(detail, MAX_DETAIL_LENGTH);
  return {
    ok: false,
    usage: {},
    retryable,
    message: `The call to model ${name} ${what}${cause && `: ${cause}`}. ${advice}`,
  };
}

const fieldsOf = (error: unknown): ErrorFields => (typeof error === 'object' && error !== null ? error : {});

function codeOf(error: unknown): string {
  const { code } = fieldsOf(error);
  return typeof code === 'string' || typeof code === 'number' ? String(code) : '';
}

function detailOf(error: unknown): string {
  const { message = error } = fieldsOf(error);
  return typeof message === 'string' ? message : (stringify(message) ?? '');
}
