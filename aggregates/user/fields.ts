import { z } from 'zod';
import { digest } from '../digest.ts';
import { PrincipalId } from '../identifiers.ts';
import { MAX_GRANTS } from '../principal.ts';

export const USER_ID_PREFIX = 'usr_';
export const USER_ID_DIGITS = 32;

const USER_ID = new RegExp(`^${USER_ID_PREFIX}[0-9a-f]{${USER_ID_DIGITS}}$`);

/** Any other id is an outside issuer's, and has no stream. */
export const isUserId = (id: string): boolean => USER_ID.test(id);

/** Names the stream that reserves a username. A stream's name outlives erasure, so it is not the username itself. */
export const nameKeyOf = (username: string): string => digest(username.toLowerCase());

export const Username = z.string().regex(/^[\w-]{3,32}$/, 'must be 3 to 32 letters, digits, "_" or "-"');

export const Email = z.email('must be an email address').max(254);

// Every lone surrogate would be hashed as the same character.
export const Password = z
  .string()
  .regex(/^\P{Cs}{6,72}$/u, 'must be 6 to 72 characters, with no half of a surrogate pair');

export const Roles = z.array(PrincipalId).max(MAX_GRANTS);

export const Scopes = z.array(PrincipalId.regex(/^\S*$/, 'must be one scope, with no space')).max(MAX_GRANTS);
