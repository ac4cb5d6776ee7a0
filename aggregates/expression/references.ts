import { fail, quoted } from './problem.ts';
import { BY_NODE, type Reference, VALUES } from './scope.ts';

export const isByNode = (name: string): name is (typeof BY_NODE)[number] => BY_NODE.some((known) => known === name);

/** `key` is what follows the name, if that is written out. */
export function referenceTo(name: string, key: unknown): Reference {
  if (isByNode(name)) {
    if (typeof key === 'string') return { name, node: key };
    fail(`"${name}" must be followed by the key of a node, as in ${name}.draft or ${name}["first-draft"].`);
  }
  const value = VALUES.find((known) => known === name);
  if (value) return { name: value };
  return fail(`Unknown variable ${quoted(name)}. The known ones are ${[...VALUES, ...BY_NODE].join(', ')}.`);
}

export const distinct = (references: Reference[]): Reference[] => [
  ...new Map(references.map((reference) => [JSON.stringify(reference), reference])).values(),
];
