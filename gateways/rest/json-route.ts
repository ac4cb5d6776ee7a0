import type { Request, Response } from 'express';
import type { z } from 'zod';
import type { Principal } from '../../aggregates/principal.ts';
import { checked, ok, type Result } from '../../aggregates/refusal.ts';
import type { TraceContext } from '../../aggregates/trace-context.ts';
import { callerOf } from '../http/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { refuse, respond, traceContextOf } from '../http/envelope.ts';
import { queryOf } from '../http/query.ts';
import type { Route } from '../http/route.ts';

/** `status` is the route's own unless it is given. */
export type Reply = { data: unknown; status?: number; beside?: object };

type Parts<Params, Query, Body, Headers> = { params: Params; query: Query; body: Body; headers: Headers };

type Schemas<Params, Query, Body, Headers> = Partial<
  Parts<z.ZodType<Params>, z.ZodType<Query>, z.ZodType<Body>, z.ZodType<Headers>>
>;

type Declaration<Params, Query, Body, Headers, Sender> = Omit<Route, 'public' | 'form' | 'handler'> &
  Schemas<Params, Query, Body, Headers> & {
    handle(
      request: Parts<Params, Query, Body, Headers> & Sender & TraceContext,
      dependencies: Dependencies,
    ): Promise<Result<Reply>>;
  };

// A part with no schema has the type undefined.
const checkedPart = <Value>(schema: z.ZodType<Value> | undefined, sent: unknown): Result<Value> =>
  schema ? checked(schema, sent) : ok(undefined as Value);

function partsOf<Params, Query, Body, Headers>(
  route: Schemas<Params, Query, Body, Headers>,
  req: Request,
): Result<Parts<Params, Query, Body, Headers>> {
  const params = checkedPart(route.params, req.params);
  if (!params.ok) return params;
  const sentQuery = queryOf(req);
  const query = sentQuery.ok ? checkedPart(route.query, sentQuery.value) : sentQuery;
  if (!query.ok) return query;
  const headers = checkedPart(route.headers, req.headers);
  if (!headers.ok) return headers;
  const body = checkedPart(route.body, req.body);
  return body.ok ? ok({ params: params.value, query: query.value, body: body.value, headers: headers.value }) : body;
}

function enveloped<Params, Query, Body, Headers, Sender>(
  declaration: Declaration<Params, Query, Body, Headers, Sender>,
  senderOf: (res: Response) => Sender,
): Route {
  const { handle, ...route } = declaration;
  return {
    ...route,
    handler: (dependencies) => async (req, res) => {
      const parts = partsOf<Params, Query, Body, Headers>(declaration, req);
      if (!parts.ok) return refuse(res, parts.refusal);
      const reply = await handle({ ...parts.value, ...senderOf(res), ...traceContextOf(res) }, dependencies);
      if (!reply.ok) return refuse(res, reply.refusal);
      respond(res, reply.value.data, reply.value.status ?? route.status, reply.value.beside);
    },
  };
}

/** A route for a known caller, whose request is checked by its schemas and whose answer goes in the envelope. */
export const jsonRoute = <Params = undefined, Query = undefined, Body = undefined, Headers = undefined>(
  declaration: Declaration<Params, Query, Body, Headers, { caller: Principal }>,
): Route => enveloped(declaration, (res) => ({ caller: callerOf(res) }));

/** As `jsonRoute`, for anyone. `address` is the client's IP, as far as the express app's "trust proxy" believes. */
export const publicJsonRoute = <Params = undefined, Query = undefined, Body = undefined, Headers = undefined>(
  declaration: Declaration<Params, Query, Body, Headers, { address: string }> & { permission?: never },
): Route => ({ ...enveloped(declaration, ({ req }) => ({ address: req.ip ?? '' })), public: true });
