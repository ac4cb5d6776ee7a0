import { isJsonObject, type Json } from '../../aggregates/json.ts';

const MEDIA = ['image', 'audio', 'video', 'document'];
const NOTE = { type: 'text', text: '[An attachment of a kind that this agent cannot read was left out here.]' };

/** A kind of another version of the protocol, or a handle of a provider's file. What is only malformed is not this. */
function isUnusable(part: Json): boolean {
  if (!isJsonObject(part) || typeof part.type !== 'string' || part.type === 'text') return false;
  return !MEDIA.includes(part.type) || (isJsonObject(part.source) && part.source.type === 'file');
}

function withUsableParts(message: Json): Json {
  if (!isJsonObject(message) || !Array.isArray(message.content) || !message.content.some(isUnusable)) return message;
  return { ...message, content: message.content.map((part) => (isUnusable(part) ? NOTE : part)) };
}

/** The protocol lets no run fail for a part that the agent cannot use, so a note takes its place. */
export const withoutUnusableParts = (body: unknown): unknown =>
  isJsonObject(body) && Array.isArray(body.messages) ? { ...body, messages: body.messages.map(withUsableParts) } : body;
