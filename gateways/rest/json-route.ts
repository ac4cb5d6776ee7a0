import type { Request } from 'express';
import type { z } from 'zod';
import type { Principal } from '../../aggregates/principal.ts';
import { invalid, ok, problemsOf, type Result } from '../../aggregates/refusal.ts';
import { callerOf } from '../http/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { refuse, respond, traceOf } from '../http/envelope.ts';
import { queryOf } from '../http/query.ts';
import type { Route } from '../http/route.ts';

export type Reply = { data: unknown; status?: number; beside?: object };

type Parts<Params, Query, Body> = { params: Params; query: Query; body: Body };

type Declaration<Params, Query, Body> = Pick<Route, 'method' | 'path' | 'summary'> &
  Partial<Parts<z.ZodType<Params>, z.ZodType<Query>, z.ZodType<Body>>> & {
    handle(
      request: Parts<Params, Query, Body> & { caller: Principal; traceId: string },
      dependencies: Dependencies,
    ): Promise<Result<Reply>>;
  };

function checked<Value>(schema: z.ZodType<Value> | undefined, sent: unknown): Result<Value> {
  // A part with no schema has the type undefined.
  if (!schema) return ok(undefined as Value);
  const { data, error } = schema.safeParse(sent);
  return error ? invalid(...problemsOf(error)) : ok(data);
}

function partsOf<Params, Query, Body>(
  route: Declaration<Params, Query, Body>,
  req: Request,
): Result<Parts<Params, Query, Body>> {
  const params = checked(route.params, req.params);
  if (!params.ok) return params;
  const sentQuery = queryOf(req);
  const query = sentQuery.ok ? checked(route.query, sentQuery.value) : sentQuery;
  if (!query.ok) return query;
  const body = checked(route.body, req.body);
  return body.ok ? ok({ params: params.value, query: query.value, body: body.value }) : body;
}

/** A route for a known caller, whose request is checked by its schemas and whose answer goes in the envelope. */
export function jsonRoute<Params = undefined, Query = undefined, Body = undefined>(
  declaration: Declaration<Params, Query, Body>,
): Route {
  const { handle, ...route } = declaration;
  return {
    ...route,
    handler: (dependencies) => async (req, res) => {
      const parts = partsOf(declaration, req);
      if (!parts.ok) return refuse(res, parts.refusal);
      const reply = await handle({ ...parts.value, caller: callerOf(res), traceId: traceOf(res) }, dependencies);
      if (!reply.ok) return refuse(res, reply.refusal);
      respond(res, reply.value.data, reply.value.status, reply.value.beside);
    },
  };
}
