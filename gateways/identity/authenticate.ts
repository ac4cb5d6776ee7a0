import type { Request } from 'express';
import type { Principal } from '../../aggregates/principal.ts';
import type { Result } from '../../aggregates/refusal.ts';

/** Says who sent a request, from its headers alone. */
export type Authenticate = (req: Request) => Promise<Result<Principal>>;
