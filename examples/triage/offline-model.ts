import { scriptedModel } from 'refold/testing';

// Plays the model's part while no API key is set. With a key it is never called.

function teamFor(text: string): string {
  if (/\b(down|outage|crash|error|bug)/i.test(text)) return 'engineering';
  return /\b(invoice|charge|refund|bill)/i.test(text) ? 'billing' : 'support';
}

export const offlineModel = scriptedModel(({ userText }) => ({
  output: { team: teamFor(userText), urgent: /\b(down|outage)\b/i.test(userText) },
}));
