import { type ScriptedReply, type ScriptedRequest, scriptedModel } from 'refold/testing';
import type { Refund } from './ledger.ts';
import { dollars, type Order } from './shop.ts';

// Plays the model's part while no API key is set. With a key it is never called.

const say = (text: string): ScriptedReply => `[Scripted model, not an AI] ${text}`;
const call = (name: string, input: object): ScriptedReply => ({ toolCalls: [{ name, input }] });

const wantsRefund = (text: string): boolean => /refund|money back/i.test(text);

function begin(userText: string): ScriptedReply {
  const id = /(?<![$\d.])\d{3,32}\b/.exec(userText)?.[0];
  if (id) return call('orders.lookup', { id });
  if (wantsRefund(userText) || /\b(orders?|parcel|package|delivery)\b/i.test(userText)) return call('orders.list', {});
  return say('I only know about orders. Try "Where is my order 1002?" or "Please refund order 1001".');
}

function describe({ id, item, paidCents, status, refundableCents }: Order): string {
  const refunded = refundableCents < paidCents ? ` ${dollars(paidCents - refundableCents)} has been refunded.` : '';
  return `Order ${id} (${item}, ${dollars(paidCents)}) is ${status}.${refunded}`;
}

function reply({ userText, toolResults: [result] }: ScriptedRequest): ScriptedReply {
  if (!result) return begin(userText);
  if (result.failed) return say(`I could not do that. ${(result.value as { error?: string }).error ?? result.text}`);
  if (result.name === 'orders_refund') {
    const { amountCents, orderId } = result.value as Refund;
    return say(`I have refunded ${dollars(amountCents)} for order ${orderId}.`);
  }
  const orders = [result.value].flat() as Order[];
  if (!wantsRefund(userText)) return say(orders.map(describe).join(' '));
  const order = orders.find(({ refundableCents }) => refundableCents > 0);
  if (!order) return say(`There is nothing left to refund. ${orders.map(describe).join(' ')}`);
  const askedDollars = /\$(\d+(?:\.\d\d?)?)/.exec(userText)?.[1];
  const amountCents = askedDollars ? Math.round(Number(askedDollars) * 100) : order.refundableCents;
  return call('orders.refund', { id: order.id, amountCents });
}

/** The one instruction that it understands, so that a fork has something to change: End each answer with "…". */
function instructed(request: ScriptedRequest): ScriptedReply {
  const answer = reply(request);
  const ending = /end (?:each|every) answer with "(.+?)"/i.exec(request.system)?.[1];
  return typeof answer === 'string' && ending ? `${answer} ${ending}` : answer;
}

export const offlineModel = scriptedModel(instructed, { chunkDelayMs: 10 });
