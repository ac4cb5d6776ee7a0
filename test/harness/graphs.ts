export const node = (key, type, config = {}) => ({ key, type, config });

/** Each edge is "from>to". Without edges, the nodes are a chain. */
export const graph = (nodes, edges = nodes.slice(1).map(({ key }, at) => `${nodes[at].key}>${key}`), rest = {}) => ({
  entry_node: nodes[0].key,
  nodes,
  edges: edges.map((edge) => (typeof edge === 'string' ? { from: edge.split('>')[0], to: edge.split('>')[1] } : edge)),
  ...rest,
});
