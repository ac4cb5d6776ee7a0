import { type ScriptedReply, type ScriptedRequest, scriptedModel } from 'refold/testing';
import { dollars, type Order } from '../support/shop.ts';

// Plays the model's part while no API key is set. With a key it is never called.

const say = (text: string): ScriptedReply => `[Scripted model, not an AI] ${text}`;
const call = (name: string, input: object): ScriptedReply => ({ toolCalls: [{ name, input }] });

const describe = ({ id, item, status, refundableCents }: Order): string =>
  `Order ${id} (${item}) is ${status}, with ${dollars(refundableCents)} left to refund.`;

function reply({ userText, toolResults: [result] }: ScriptedRequest): ScriptedReply {
  if (!result) return call('orders.list', {});
  if (result.failed) return say(`I could not do that. ${result.text}`);
  if (result.name === 'orders_refund') {
    return say(result.text.includes('pending_approval') ? 'A manager will look at it.' : 'I have refunded it.');
  }
  const orders = result.value as Order[];
  const order = orders.find(({ id }) => userText.includes(id));
  if (!order) return say(orders.map(describe).join(' '));
  return /refund/i.test(userText) && order.refundableCents > 0
    ? call('orders.refund', { id: order.id, amountCents: order.refundableCents })
    : say(describe(order));
}

export const offlineModel = scriptedModel(reply, { chunkDelayMs: 10 });
