import type { AppCatalog } from '../../authoring/catalog.ts';
import { modelInUse } from '../app/model-in-use.ts';
import { print, printJson } from '../terminal.ts';
import type { AppServer } from './app-server.ts';

export type Banner = {
  event: 'listening' | 'reloaded';
  server: AppServer;
  catalog: AppCatalog;
  storeUrl: string;
  access: string;
  /** Commands to try next. */
  tries?: string[];
};

const LABEL_WIDTH = 8;

const row = (label: string, text: string): string => `  ${label.padEnd(LABEL_WIDTH)}${text}`;

/** A database's URL may hold a password, before its host or in its query. */
const withoutCredentials = (url: string): string =>
  url.startsWith('sqlite:') ? url : url.replace(/\/\/.*@/, '//').replace(/\?.*/, '');

export function printBanner({ event, server, catalog, storeUrl, access, tries = [] }: Banner, json = false): void {
  const { url, onEveryInterface } = server.address;
  const store = withoutCredentials(storeUrl);
  const agents = [...catalog.agents.keys()].map((name) => ({
    name,
    agui: `/api/agents/${name}/agui`,
    ...modelInUse(catalog, name),
  }));
  if (json) {
    printJson({ event, url, agents, store });
    return;
  }
  const agentRows = agents.flatMap(({ name, agui, model, note }) => [
    row('Agent', `${name}, over AG-UI at POST ${agui}`),
    row('Model', model),
    ...(note ? [row('', note)] : []),
  ]);
  const listening = [
    `refold is listening at ${url}${onEveryInterface ? ', and on every other interface' : ''}`,
    ...agentRows,
    row('Store', store),
    row('Access', access),
    ...tries.map((command, index) => row(index === 0 ? 'Try' : '', command)),
  ];
  print((event === 'listening' ? listening : ['Reloaded.', ...agentRows]).join('\n'));
}
