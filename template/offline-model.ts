import { scriptedModel } from 'refold/testing';

/** Stands in for a real model until an API key is set. It understands one request. */
export const offlineModel = scriptedModel(({ userText, toolResults: [result] }) => {
  if (result) return result.failed ? 'The refund was not made.' : 'The refund is on its way.';
  const [, amount, id] = /refund \$?(\d+(?:\.\d+)?) (?:on|of|for) order (\w+)/i.exec(userText) ?? [];
  if (!id) return 'No API key is set, so I understand only requests like "refund 250 on order 1001".';
  return { toolCalls: [{ name: 'orders.refund', input: { id, amount: Number(amount) } }] };
});
