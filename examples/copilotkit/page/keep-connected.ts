import type { CopilotKitCore } from '@copilotkit/core';

export type Agent = NonNullable<ReturnType<CopilotKitCore['getAgent']>>;

const RETRY_MS = 1000;

/** Connects again whenever a stream breaks off, as in a restart of the server. Gives a function that ends this. */
export function keepConnected(copilotkit: CopilotKitCore, agent: Agent): () => void {
  let isCutShort = false;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const { unsubscribe } = agent.subscribe({
    onRunInitialized() {
      clearTimeout(timer);
      isCutShort = true;
    },
    onRunFinishedEvent() {
      isCutShort = false;
    },
    onRunErrorEvent({ event }) {
      isCutShort = event.code === 'SERVICE_UNAVAILABLE' || event.code === 'INTERNAL_ERROR';
    },
    onRunFailed({ error }) {
      if ('status' in error && Number(error.status) < 500) isCutShort = false;
    },
    onRunFinalized() {
      if (isCutShort) timer = setTimeout(() => copilotkit.connectAgent({ agent }), RETRY_MS);
    },
  });
  return () => {
    clearTimeout(timer);
    unsubscribe();
  };
}
