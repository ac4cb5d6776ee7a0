/** A shorter value could be an ordinary word, and hiding it would corrupt what tools return. */
const MIN_LENGTH = 12;

export type HideSecrets = (text: string) => string;

/** Works on plain text and on JSON alike. */
export function secretHider(secrets: readonly string[]): HideSecrets {
  const spellings = new Set(
    secrets
      .filter((secret) => secret.length >= MIN_LENGTH)
      .flatMap((secret) => [JSON.stringify(secret).slice(1, -1), secret]),
  );
  return (text) => [...spellings].reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
}
