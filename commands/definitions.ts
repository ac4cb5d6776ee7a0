import type { Definition } from '../aggregates/definition/definition.ts';
import * as stream from '../aggregates/definition/stream.ts';
import type { Ports } from './ports.ts';
import { Repository } from './repository.ts';

type Store = { definition: Definition; traceId: string };

const CACHE_BYTES = 1024 * 1024;

/** The definitions that runs are pinned to. One never changes, and a deploy adds only a few, so all stay in memory. */
export class Definitions {
  private readonly known = new Map<string, Definition>();
  private readonly streams: Repository<stream.StoredDefinition, Store, stream.DefinitionStored>;

  constructor(ports: Ports) {
    this.streams = new Repository(
      {
        kind: 'definition',
        initial: stream.initial,
        evolve: stream.evolve,
        decide: (state, { definition }: Store, at) => stream.decide(state, { definition, at }),
        traceOf: (_state, { traceId }) => traceId,
      },
      ports,
      CACHE_BYTES,
    );
  }

  async store(checksum: string, definition: Definition, traceId: string): Promise<void> {
    if (this.known.has(checksum)) return;
    await this.streams.send(checksum, { definition, traceId });
    this.known.set(checksum, definition);
  }

  async fetch(checksum: string): Promise<void> {
    if (this.known.has(checksum)) return;
    const { definition } = await this.streams.load(checksum);
    if (definition) this.known.set(checksum, definition);
  }

  /** Loading a run fetches its definition, so this holds for any run in hand. */
  of(checksum: string): Definition {
    const definition = this.known.get(checksum);
    if (!definition) throw new Error(`The event store lacks the definition ${checksum}.`);
    return definition;
  }
}
