import type { LanguageModel } from './language-model.ts';

const HIDDEN = '[hidden]';
/** Far more than any message shows. It bounds the time that the patterns take. */
const MAX_SCANNED_LENGTH = 4096;

const secretsByModel = new WeakMap<LanguageModel, readonly string[]>();

export function registerSecrets(model: LanguageModel, secrets: readonly string[]): void {
  secretsByModel.set(model, secrets);
}

/** Hides the keys from the settings, and whatever looks like a credential: the key of a user's own model is unknown. */
export function withoutSecrets(model: LanguageModel, text: string): string {
  const spellings = (secretsByModel.get(model) ?? [])
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  return spellings
    .reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .slice(0, MAX_SCANNED_LENGTH)
    .replace(/:\/\/[^\s/]*@/g, `://${HIDDEN}@`)
    .replace(/(:\/\/[^\s?]*\?)[^\s"']+/g, `$1${HIDDEN}`)
    .replace(/\b(Bearer |(?:api[-_ ]?key|token)"? ?[:=] ?"?)[^\s"']{8,}/gi, `$1${HIDDEN}`)
    .replace(/\b(?:sk-|gsk_|xai-|AIza)[\w*-]{8,}/g, HIDDEN);
}
