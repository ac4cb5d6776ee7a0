import { randomBytes } from 'node:crypto';

export const AT = '2030-01-02T03:04:05.678Z';
export const MIB = 1024 * 1024;

export const newEvent = (fields = {}, envelope = {}) => ({
  id: randomBytes(12).toString('hex'),
  schemaVersion: 1,
  correlationId: 'c0ffee'.repeat(4),
  causationId: null,
  event: { type: 'Noted', at: AT, ...fields },
  ...envelope,
});

/** Its text differs all the way through, so that chunks in the wrong order would show. */
export const eventOfSize = (length) => newEvent({ content: { text: randomBytes(length / 2).toString('hex') } });

export const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

export const idsOf = (events) => events.map(({ id }) => id);
