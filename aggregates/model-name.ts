/** Splits at the first slash, because a model's own name may hold more. With no slash, it is the default provider's. */
export function parseModelName(name: string): { provider?: string; model?: string } {
  const slash = name.indexOf('/');
  const provider = name.slice(0, Math.max(slash, 0));
  const model = name.slice(slash + 1);
  return { ...(provider && { provider }), ...(model && { model }) };
}
