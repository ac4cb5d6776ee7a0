import { isAgent } from '../../../aggregates/definition/graph.ts';
import type { AppCatalog } from '../../authoring/catalog.ts';
import { shownUrl } from '../../database-urls.ts';
import { servesApi } from '../../roles.ts';
import type { Settings } from '../../settings.ts';
import { modelInUse } from '../app/model-in-use.ts';
import { print, printJson } from '../terminal.ts';
import { startedBy } from '../wording.ts';
import type { AppServer } from './app-server.ts';

type Banner = {
  event: 'listening' | 'reloaded';
  server: AppServer;
  catalog: AppCatalog;
  settings: Pick<Settings, 'eventStoreUrl' | 'readModelUrl' | 'role'>;
  access: string;
  /** Commands to try next. */
  tries?: string[];
};

const LABEL_WIDTH = 8;

const ROLE_NOTES = {
  api: 'api. Runs wait for a worker, and lists for a projector.',
  worker: 'worker. It answers only for its health and metrics, and takes callbacks.',
  projector: 'projector. It answers only for its health and metrics.',
};

const row = (label: string, text: string): string => `  ${label.padEnd(LABEL_WIDTH)}${text}`;

export function printBanner({ event, server, catalog, settings, access, tries = [] }: Banner, json = false): void {
  const { role } = settings;
  const { url, onEveryInterface } = server.address;
  const [store, tables] = [shownUrl(settings.eventStoreUrl), shownUrl(settings.readModelUrl)];
  const agents = [...catalog.agents.keys()].map((name) => ({
    name,
    agui: `/api/agents/${name}/agui`,
    ...modelInUse(catalog, name),
  }));
  if (json) {
    printJson({ event, url, agents, store, tables });
    return;
  }
  const agentRows = agents.flatMap(({ name, agui, model, note }) => {
    const { definition } = catalog.agents.get(name) ?? {};
    const trigger = startedBy(catalog.triggers(), name);
    return [
      row(definition && isAgent(definition) ? 'Agent' : 'Flow', `${name}, over AG-UI at POST ${agui}`),
      ...(trigger ? [row('', `It also runs ${trigger}`)] : []),
      row('Model', model),
      ...(note ? [row('', note)] : []),
    ];
  });
  const listening = [
    `refold is listening at ${url}${onEveryInterface ? ', and on every other interface' : ''}`,
    ...(role === 'all' ? [] : [row('Role', ROLE_NOTES[role])]),
    ...(servesApi(role) ? [...agentRows, row('Console', `${url}/console`), row('MCP', `${url}/mcp`)] : []),
    row('Store', store),
    row('Tables', tables),
    ...(servesApi(role) ? [row('Access', access)] : []),
    ...tries.map((command, index) => row(index === 0 ? 'Try' : '', command)),
  ];
  print((event === 'listening' ? listening : ['Reloaded.', ...agentRows]).join('\n'));
}
