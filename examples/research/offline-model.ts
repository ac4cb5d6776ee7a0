import { scriptedModel } from 'refold/testing';

// Plays the model's part while no API key is set. With a key it is never called.

export const offlineModel = scriptedModel(({ userText }) => {
  const findings = [...userText.matchAll(/^- (.*)$/gm)].map(([, finding]) => finding);
  return `[Scripted model, not an AI] ${findings.join(' ') || 'Nothing was found. Ask about heat pumps or solar panels.'}`;
});
