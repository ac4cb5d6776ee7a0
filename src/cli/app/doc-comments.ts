// A Babel plugin for the compiler that loads the app. These are the parts of Babel's tree that it reads.

type Node = { type: string; leadingComments?: { type: string; value: string }[] | null };
type Call = Node & { callee: Node & { name?: string }; arguments: (Node & { properties?: unknown[] })[] };
type Path<Of = Node> = {
  node: Of;
  parentPath: Path | null;
  get(key: 'callee'): { referencesImport(module: string, name: string): boolean };
  traverse(visitor: { CallExpression(path: Path<Call>): void }): void;
};
type Types = {
  objectProperty(key: Node, value: Node): Node;
  identifier(name: string): Node;
  stringLiteral(value: string): Node;
};

/** What a comment on a tool may be attached to, from the call outwards. */
const HOLDERS = /^(ObjectProperty|VariableDeclarator|VariableDeclaration|Export(Named|Default)Declaration)$/;

function docCommentOf(path: Path): string | undefined {
  const comment = path.node.leadingComments?.findLast(({ type, value }) => type === 'CommentBlock' && value[0] === '*');
  const { parentPath } = path;
  return comment?.value ?? (parentPath && HOLDERS.test(parentPath.node.type) ? docCommentOf(parentPath) : undefined);
}

/** Its prose and its examples, written as the `examples` option writes them. Other tags are left out. */
function descriptionIn(comment: string): string {
  const lines = comment.split(/\r\n?|\n/).map((line) => line.replace(/^\s*\*/, '').trim());
  const [prose = '', ...tags] = `\n${lines.join('\n')}`.split(/\n(?=@\w)|\s(?=@example\b)/);
  const examples = tags
    .filter((tag) => /^@example\b/.test(tag))
    .map((tag) => `Example: ${tag.replace(/^@example|^```.*$/gm, '').trim()}`);
  return [prose.trim(), ...examples].join('\n').trim();
}

/** Gives each `tool({ … })` its doc comment as a description. That goes first, so one that is written out wins. */
export const describeToolsByComments = ({ types }: { types: Types }): object => ({
  visitor: {
    // Before the other plugins, which rewrite the imports.
    Program(program: Path): void {
      program.traverse({
        CallExpression(path) {
          const properties = path.node.arguments[0]?.properties;
          const comment = properties && path.get('callee').referencesImport('refold', 'tool') && docCommentOf(path);
          if (!comment) return;
          const description = types.stringLiteral(descriptionIn(comment));
          properties.unshift(types.objectProperty(types.identifier('description'), description));
        },
      });
    },
  },
});
