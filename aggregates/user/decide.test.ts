import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decide } from './decide.ts';
import { evolve, initial } from './state.ts';

const at = '2030-01-01T00:00:00.000Z';
const userId = 'usr_1';
const someone = (id, roles = [], tenant = undefined) => ({ id, roles, tenant, scopes: ['*'], attributes: {} });
const perhaps = (...values) => fc.constantFrom(undefined, ...values);

const anyCommand = fc.record({
  type: fc.constantFrom('RegisterUser', 'ChangeUser', 'ChangeUser', 'ChangeUser', 'DeleteUser', 'AbandonChange'),
  by: fc.constantFrom(
    someone(userId),
    someone('stranger'),
    someone('root', ['admin']),
    someone('boss', ['admin'], 'acme'),
    someone('rival', ['admin'], 'globex'),
  ),
  username: fc.constantFrom('ada', 'ADA', 'bob'),
  email: perhaps(null, 'a@example.com'),
  passwordId: fc.constantFrom('one', 'two'),
  roles: perhaps(undefined, [], ['admin', 'admin']),
  scopes: perhaps(undefined, [], ['pay']),
  tenant: perhaps(undefined, undefined, null, 'acme'),
  ahead: fc.constantFrom(1, 1, 1, 0),
});

test('a user changes only by right and at the next revision, a repeat adds nothing, and deletion is final', () => {
  const seen = new Set();
  const holds = fc.property(fc.array(anyCommand, { maxLength: 30, size: 'max' }), (commands) => {
    let user = initial;
    for (const { ahead, ...fields } of commands) {
      const command = { ...fields, userId, revision: user.revision + ahead };
      const decision = decide(user, command, at);
      if (!decision.ok || decision.value.length === 0) continue;
      const before = user;
      user = decision.value.reduce(evolve, user);
      for (const { type } of decision.value) seen.add(type);

      expect(before.status).not.toBe('deleted');
      expect([ahead, user.revision]).toEqual([1, before.revision + 1]);
      expect(decide(user, command, at)).toEqual({ ok: true, value: [] });
      if (before.status === 'active') expect(user.tenant).toBe(before.tenant);
      if (user.status === 'deleted') expect(decision.value.reduce(evolve, initial)).toEqual(user);
      if (command.type === 'AbandonChange') {
        expect(user).toEqual({ ...before, revision: user.revision });
      } else if (command.by.roles.length > 0) {
        expect([undefined, user.tenant]).toContain(command.by.tenant);
      } else {
        expect([command.by.id, user.status, user.roles, user.scopes]).toEqual([
          userId,
          'active',
          before.roles,
          before.scopes,
        ]);
      }
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 500 });
  expect(seen.size).toBe(7);
});
