import type { Request } from 'express';
import { type Caller, type Principal, RESERVED_ID_PREFIX } from '../../aggregates/principal.ts';
import { describeProblems, ok, problemsOf, type Refusal, type Result, refused } from '../../aggregates/refusal.ts';
import type { Timers } from '../../commands/ports.ts';
import { traceOf } from '../../gateways/http/envelope.ts';
import { INTERNAL } from '../../gateways/http/failures.ts';
import type { Authenticate } from '../../gateways/identity/authenticate.ts';
import { isFromForeignPage } from '../../gateways/identity/foreign-page.ts';
import { NamedCaller } from '../../gateways/identity/named-caller.ts';
import type { Logger } from '../../projections/ports.ts';
import { answerWithin, settle } from '../worker/user-code.ts';

const DEFAULT_TIMEOUT_MS = 10_000;

/** The login of the express app in which the router is mounted. */
export type HostLogin = {
  /** Says who sent a request, in the place of refold's tokens. Nothing means that nobody is logged in. */
  authenticate(req: Request): Caller | null | undefined | Promise<Caller | null | undefined>;
  /** How long `authenticate` may take: 10 seconds by default. */
  authenticateTimeoutMs?: number;
};

type Means = { timers: Timers; logger: Logger; corsOrigins: readonly string[] };

// Whoever could choose such a name would own the runs of the app, or of a trigger.
const User = NamedCaller.refine(({ id }) => !id.startsWith(RESERVED_ID_PREFIX), {
  path: ['id'],
  error: `must not start with "${RESERVED_ID_PREFIX}"`,
});

const NOBODY = refused('AUTH_MISSING_TOKEN', 'Nobody is logged in. Log in, and try again.');
const FOREIGN = refused('AUTH_FORBIDDEN', 'A page of another origin sent this. To allow it, set CORS_ORIGINS.');
const TOO_SLOW: Refusal = { code: 'SERVICE_UNAVAILABLE', message: 'The login took too long to check. Try again.' };

export const hostAuthenticator =
  ({ authenticate, authenticateTimeoutMs = DEFAULT_TIMEOUT_MS }: HostLogin, means: Means): Authenticate =>
  async (req) => {
    const fail = (refusal: Refusal, why: string, err?: unknown): Result<Principal> => {
      means.logger.error({ err, traceId: req.res && traceOf(req.res), method: req.method, path: req.path }, why);
      return { ok: false, refusal };
    };
    if (isFromForeignPage(req, means.corsOrigins)) return FOREIGN;
    const asked = settle(() => authenticate(req));
    const answer = await answerWithin(means.timers, authenticateTimeoutMs, asked);
    if (!answer) return fail(TOO_SLOW, `authenticate took over ${authenticateTimeoutMs} ms (authenticateTimeoutMs).`);
    if ('thrown' in answer) return fail(INTERNAL, 'authenticate threw.', answer.thrown);
    if (!answer.value) return NOBODY;
    const { data, error } = User.safeParse(answer.value);
    if (!error) return ok(data);
    const problems = describeProblems(problemsOf(error));
    return fail(INTERNAL, `authenticate must return { id, tenant?, roles?, scopes?, attributes? }. ${problems}.`);
  };
