import { z } from 'zod';

const printable = (maxLength: number) =>
  z
    .string()
    .min(1)
    .max(maxLength)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'must hold no control character or half of a surrogate pair');

/** The id of a run or a thread, which a client may choose. */
export const ChosenId = printable(64);
export const MessageId = printable(255);
export const PrincipalId = printable(255);

/** The name of an agent. */
export const Code = z
  .string()
  .regex(/^[a-zA-Z0-9][\w-]{0,63}$/, 'must be 1 to 64 letters, digits, "_" or "-", starting with a letter or digit');

/** What every model provider accepts as the name of a tool or the id of a call. */
export const WIRE_NAME = /^[\w-]{1,64}$/;

export type StreamKind =
  | 'run'
  | 'thread'
  | 'delegation'
  | 'webhooks'
  | 'definition'
  | 'agent'
  | 'listing'
  | 'mcpserver'
  | 'mcpdirectory'
  | 'user'
  | 'username'
  | 'password'
  | 'pauses'
  | 'forks'
  | 'eval'
  | 'schedule';

export const streamName = (kind: StreamKind, id: string): string => `${kind}-${id}`;

/** The id that a stream of this kind is named for, or undefined for a stream of another kind. */
export const idInStream = (kind: StreamKind, stream: string): string | undefined =>
  stream.startsWith(`${kind}-`) ? stream.slice(kind.length + 1) : undefined;
