/** A shorter value could be an ordinary word, and hiding it would corrupt what tools return. */
const MIN_LENGTH = 12;

export type HideSecrets = (text: string) => string;

/** Finds each secret as it is, as JSON writes it and as a URL does. */
export function secretHider(secrets: readonly string[]): HideSecrets {
  const spellings = secrets
    .filter((secret) => secret.length >= MIN_LENGTH)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())]);
  // One secret may begin with another.
  const longestFirst = [...new Set(spellings)].sort((one, other) => other.length - one.length);
  return (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
}
